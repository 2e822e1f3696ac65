"""The settings of one training run."""

from dataclasses import dataclass, replace

from toolkit.network.heads import SQUARED_ERROR_METHODS, Method
from toolkit.network.skin_net import Architecture
from toolkit.settings import TrainSettings
from toolkit.training.recipes import RECIPES, Recipe
from toolkit_export.base.errors import InputError

SAMPLING_DROPOUT = 0.05  # where the recipe has none, since two methods need some to sample
FINE_TUNING_RATE = 1 / 3  # of the recipe's learning rate


@dataclass(frozen=True)
class Plan:
    """A recipe, with the choices that are made run by run."""

    recipe: Recipe = RECIPES["default"]
    recipe_name: str = "default"
    method: Method = "euler"
    seed: int = 0
    flag_rate: float = 0.2
    confidence: bool = False
    unlabelled_lightness: float | None = None

    def __post_init__(self) -> None:
        recipe = self.recipe
        rules = {
            f"--epochs is {recipe.epochs}; give at least 1": recipe.epochs >= 1,
            f"--batch-size is {recipe.batch_size}; give at least 2": recipe.batch_size >= 2,
            f"--learning-rate is {recipe.learning_rate}; give a rate above 0": (
                0 < recipe.learning_rate < float("inf")
            ),
            f"--seed is {self.seed}; give 0 or more, below 2^63": 0 <= self.seed < 2**63,
            f"--flag-rate is {self.flag_rate}; give a share between 0 and 1, such as 0.2": (
                0 < self.flag_rate < 1
            ),
            f"--unlabelled-lightness is {self.unlabelled_lightness}; give an L* from 20 to 80": (
                self.unlabelled_lightness is None or 20 <= self.unlabelled_lightness <= 80
            ),
            "--confidence needs a covariance, which --method none lacks; choose another method": (
                not (self.confidence and self.method == "none")
            ),
        }
        if broken := [f"{rule}." for rule, holds in rules.items() if not holds]:
            raise InputError("\n".join(broken))

    @property
    def architecture(self) -> Architecture:
        """The network to fit. A confidence head is added to it afterwards."""
        dropout = self.recipe.dropout
        if self.method in SQUARED_ERROR_METHODS:
            dropout = dropout or SAMPLING_DROPOUT
        return Architecture(
            trunk=self.recipe.trunk,
            method=self.method,
            dropout=dropout,
            least_sigma=self.recipe.least_sigma,
        )


def plan_of(settings: TrainSettings, starting_trunk: str | None = None) -> Plan:
    """The named recipe with the user's changes. Fine-tuning keeps its trunk and goes slower."""
    if (name := settings.recipe) not in RECIPES:
        raise InputError(f"There is no recipe called {name!r}. Choose from: {', '.join(RECIPES)}.")
    recipe = RECIPES[name]
    if settings.unlabelled is not None and not recipe.augment:
        raise InputError(
            f"--unlabelled learns by augmentation, which the {name} recipe lacks. Leave out one of "
            "the two."
        )
    if starting_trunk is not None:
        slower = recipe.learning_rate * FINE_TUNING_RATE
        recipe = replace(recipe, trunk=starting_trunk, learning_rate=slower)
    given = {key: getattr(settings, key) for key in ("epochs", "batch_size", "learning_rate")}
    changes = {key: value for key, value in given.items() if value is not None}
    choices = settings.method, settings.seed, settings.flag_rate, settings.confidence
    return Plan(replace(recipe, **changes), name, *choices, settings.unlabelled_lightness)
