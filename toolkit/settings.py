"""The settings of the commands. `--help` loads this, so it is light."""

import re
import sys
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Literal

from toolkit_export.base.errors import InputError
from toolkit_export.base.keywords import Option, Settings, flag
from toolkit_export.formats import TARGETS, targets_named
from toolkit_export.settings import (
    CheckSettings,
    FileSettings,
    ModelSettings,
    NetworkSettings,
    Task,
    require_targets,
)

Shades = Annotated[Path | None, Option("A shade catalogue: name, L, a, b.", "CSV")]
AllowWebColours = Annotated[
    bool, Option("Rank a catalogue of hex colours, although it is not on an instrument's scale.")
]
FaceModel = Annotated[Path | None, Option("A YuNet file to find faces with.", "FILE")]
Report = Annotated[Path | None, Option("Also write an HTML report.", "FILE")]
ShowFaces = Annotated[bool, Option("Put a dozen of the faces into the report.")]


@dataclass(frozen=True, kw_only=True)
class AnyNetworkSettings(NetworkSettings):
    """Those of `toolkit export` that are for any network but the skin model."""

    task: Annotated[Task | None, Option("What the network does, which chooses its gates.")] = None
    photos: Annotated[
        Path | None, Option("For a network: half calibrate int8, half judge it.", "DIR")
    ] = None
    inputs: Annotated[Path | None, Option("For tensors: named arrays, not photos.", "NPZ")] = None


@dataclass(frozen=True, kw_only=True)
class SkinSettings(Settings):
    """Those of `toolkit export` that are for a skin checkpoint."""

    data: Annotated[
        Path | None, Option("For a skin model: half calibrate, half judge it.", "CSV")
    ] = None
    shades: Shades = None
    bar_length: Annotated[
        float | None,
        Option("A fixed colour bar; the paper's is 5. Default: 2σ each way.", "DELTA_E"),
    ] = None
    allow_web_colours: AllowWebColours = False
    face_model: FaceModel = None


@dataclass(frozen=True, kw_only=True)
class ExportSettings(SkinSettings, AnyNetworkSettings, ModelSettings, FileSettings):
    """Every option of `toolkit export`, under its own name."""

    target: Annotated[
        tuple[str, ...], Option("The format. May be repeated.", "|".join([*TARGETS, "all"]))
    ]
    out: Annotated[Path, Option("The bundle's folder.", "DIR")] = Path("bundle")
    overwrite: Annotated[bool, Option("Replace another model's bundle in that folder.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_targets(self.targets)

    @property
    def targets(self) -> list[str]:
        return targets_named(self.target)

    def refuse(self, kind: type[Settings], reason: str) -> None:
        """Raise if any setting of `kind` is given."""
        for field in fields(kind):
            if getattr(self, field.name) != field.default:
                raise InputError(f"{flag(field.name)} {reason}. Leave it out, or change MODEL.")


def is_network(model: str, settings: ExportSettings) -> bool:
    """Whether MODEL names any network, and not a skin checkpoint."""
    if re.search(r"^(timm|hf):|\.pt2$|\.py(:\w*)?$", model, re.IGNORECASE):
        return True
    return bool(settings.task) and model != "starter" and not model.endswith(".safetensors")


@dataclass(frozen=True, kw_only=True)
class BuildSettings(Settings):
    """Every option of `toolkit build`. All about the models is in the project's file."""

    out: Annotated[
        Path | None, Option("The bundle's folder. Default: `bundle`, beside FILE.", "DIR")
    ] = None
    overwrite: Annotated[bool, Option("Replace another project's bundle in that folder.")] = False
    verbose: Annotated[bool, Option("Show every figure, and the converters' logs.")] = False


@dataclass(frozen=True, kw_only=True)
class SkinCheckSettings(CheckSettings):
    """Every option of `toolkit check`: those for any bundle, and a skin model's photos."""

    data: Annotated[Path | None, Option("Judge on these photos instead.", "CSV")] = None
    model: Annotated[
        Path | None, Option("With --data: the bundle's checkpoint. Default: the starter.", "MODEL")
    ] = None
    face_model: FaceModel = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.data is not None:
            self.require_runs_here("--data")
        elif self.model is not None:
            raise InputError(
                "--model gives PyTorch's answers for the photos of --data. Give that too."
            )


@dataclass(frozen=True, kw_only=True)
class DiffSettings(Settings):
    """Every option of `toolkit diff`."""

    photos: Annotated[Path, Option("Photos like those that the app will see.", "DIR")]
    max_changed: Annotated[
        float | None, Option("Fail if a model's answer changed on more, such as 0.05.", "SHARE")
    ] = None
    names: Annotated[
        tuple[str, ...], Option("Compare only this model. May be repeated.", "MODEL", "--name")
    ] = ()
    accept_break: Annotated[
        tuple[str, ...],
        Option("Pass this model's changes that break the app's code. May be repeated.", "MODEL"),
    ] = ()
    target: Annotated[str | None, Option("Which files to run.", "|".join(TARGETS))] = None
    report: Annotated[
        Path | None, Option("Also write an HTML page, which shows the most changed photos.", "FILE")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_changed is not None and not 0 <= self.max_changed <= 1:
            raise InputError(
                f"--max-changed is {self.max_changed:g}. Give a share from 0 to 1, such as 0.05."
            )


@dataclass(frozen=True, kw_only=True)
class Requirements(Settings):
    """Each applies to the measured figure, but for the last, which applies to its interval."""

    max_error: Annotated[float | None, Option("Fail above this mean error.", "DELTA_E")] = None
    max_band_gap: Annotated[
        float | None, Option("Fail if two bands' mean errors differ by more.", "DELTA_E")
    ] = None
    min_coverage: Annotated[
        float | None, Option("Fail if the 90% ellipsoid holds less, such as 0.85.", "SHARE")
    ] = None
    max_repeat: Annotated[
        float | None, Option("Fail if one person's photos differ by more, on average.", "DELTA_E")
    ] = None
    no_worse_than: Annotated[
        float | None, Option("Fail unless shown to be at most this much worse than OLD.", "DELTA_E")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in Requirements.__annotations__:
            limit, share = getattr(self, name), name == "min_coverage"
            if limit is not None and not 0 <= limit <= (1 if share else sys.float_info.max):
                wanted = "share from 0 to 1, such as 0.85" if share else "ΔE of 0 or more"
                raise InputError(f"{flag(name)} is {limit:g}. Give a {wanted}.")


@dataclass(frozen=True, kw_only=True)
class EvaluateSettings(Requirements):
    """Every option of `toolkit evaluate`."""

    data: Annotated[Path, Option("A manifest: image, person and, if measured, L, a, b.", "CSV")]
    shades: Shades = None
    checkpoint: Annotated[
        Path | None, Option("The checkpoint that BUNDLE came from.", "MODEL", "--model")
    ] = None
    against: Annotated[
        Path | None, Option("Compare with starter, a checkpoint or a bundle.", "OLD")
    ] = None
    against_checkpoint: Annotated[
        Path | None, Option("The checkpoint that OLD came from.", "MODEL", "--against-model")
    ] = None
    studio: Annotated[bool, Option("All photos share one light and exposure.")] = False
    report: Report = None
    show_faces: ShowFaces = False
    allow_web_colours: AllowWebColours = False
    face_model: FaceModel = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.against is None and (self.against_checkpoint or self.no_worse_than is not None):
            raise InputError(
                "--against-model and --no-worse-than need an old model. Give --against."
            )


@dataclass(frozen=True, kw_only=True)
class TrainSettings(Settings):
    """Every option of `toolkit train`. A `Plan` checks the numbers."""

    init: Annotated[
        str | None, Option("Fine-tune this checkpoint, or 'starter'.", "MODEL", parse=str)
    ] = None
    up_to: Annotated[
        Literal["recalibrate", "affine", "head", "everything"] | None,
        Option("With --init: the largest change to try. Default: head."),
    ] = None
    cross_validate: Annotated[
        bool | None,
        Option(
            "With --init: correct the last layer (the default), or split the people and tune the "
            "whole network, if they cover all skin.",
            flag="--cross-validate/--no-cross-validate",
        ),
    ] = None
    unlabelled: Annotated[
        Path | None, Option("More photos, without readings, to learn steadiness from.", "CSV")
    ] = None
    unlabelled_lightness: Annotated[
        float | None, Option("Their people's mean L*, if --data's photos are unlike them.", "L")
    ] = None
    method: Annotated[
        Literal["euler", "isotropic", "cholesky", "dropout", "sampling-free", "none"],
        Option("How uncertainty is estimated. Only euler can be exported."),
    ] = "euler"
    recipe: Annotated[str, Option("default, or paper: its trunk and settings.", "NAME")] = "default"
    epochs: Annotated[int | None, Option("Instead of the recipe's.")] = None
    batch_size: Annotated[
        int | None, Option("Instead of the recipe's; shared among all processes.")
    ] = None
    learning_rate: Annotated[float | None, Option("Instead of the recipe's.")] = None
    flag_rate: Annotated[float, Option("The share of photos to flag as uncertain.")] = 0.2
    confidence: Annotated[bool, Option("Also learn a confidence in the skin-tone band.")] = False
    resume: Annotated[bool, Option("Go on with an interrupted run, if there is one.")] = False
    overwrite: Annotated[bool, Option("Replace the checkpoint that is at --out.")] = False
    seed: Annotated[int, Option("Decides the split and the weights.")] = 0
    face_model: FaceModel = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.unlabelled is None and self.unlabelled_lightness is not None:
            raise InputError(
                "--unlabelled-lightness describes the people of --unlabelled. Add that."
            )
        lower = self.up_to not in (None, "everything")
        if self.init is None and (self.cross_validate or lower):
            raise InputError("--cross-validate and --up-to fine-tune a model. Add --init starter.")
        if lower and self.cross_validate is False:
            raise InputError(
                f"--up-to {self.up_to} stops before tuning everything, which --no-cross-validate "
                "asks for. Leave out one or the other."
            )


@dataclass(frozen=True, kw_only=True)
class CompareSettings(Settings):
    """Every option of `toolkit compare`."""

    shades: Shades = None
    folds: Annotated[int, Option("Four networks are trained for each.")] = 5
    recipe: Annotated[str, Option("As for train.", "NAME")] = "default"
    epochs: Annotated[int | None, Option("For every network alike.")] = None
    seed: Annotated[int, Option("Decides the folds and the weights.")] = 0
    report: Report = None
    show_faces: ShowFaces = False
    allow_web_colours: AllowWebColours = False
    face_model: FaceModel = None
