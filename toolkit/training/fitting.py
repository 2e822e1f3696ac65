"""Fit and calibrate a model on given faces."""

import torch

from toolkit.data.faces import Faces
from toolkit.network.checkpoint import Checkpoint
from toolkit.network.checkpoint_info import CheckpointInfo, DataSummary, Provenance
from toolkit.network.examples import count
from toolkit.network.heads import SQUARED_ERROR_METHODS, Method
from toolkit.network.people import remember
from toolkit.network.skin_net import SkinNet
from toolkit.training.adaptation import lighter_of
from toolkit.training.calibration import calibrate
from toolkit.training.confidence import add_confidence
from toolkit.training.devices import start_accelerator
from toolkit.training.exposure import admit_exposure
from toolkit.training.journal import Journal
from toolkit.training.optimisation import Optimisation
from toolkit.training.plan import Plan
from toolkit.training.unlabelled import Unlabelled
from toolkit_export.base.errors import InputError


def fit(
    training: Faces,
    calibration: Faces,
    plan: Plan,
    *,
    unlabelled: Unlabelled | None = None,
    init: Checkpoint | None = None,
    journal: Journal | None = None,
) -> Checkpoint:
    """Learn from `training`, then fit beta and the threshold on `calibration`: other people."""
    if set(training.people) & set(calibration.people) or (
        init and init.has_seen(calibration.people).any()
    ):
        raise InputError("Some calibration people also trained the model. Split by person.")
    torch.manual_seed(plan.seed)
    network = SkinNet(plan.architecture)
    if init:
        inherit(network, init.network)
    optimisation = Optimisation(network, plan, start_accelerator(), unlabelled)
    history = optimisation.run(training, calibration, journal)
    # Nothing can show that exposure helps in unlabelled photos, and refitting would unlearn them.
    may_refit = plan.recipe.augment and unlabelled is None
    exposure = may_refit and admit_exposure(network, training, calibration)
    info = CheckpointInfo(
        architecture=network.architecture,
        calibration=calibrate(network, calibration, plan.flag_rate),
        provenance=provenance(plan, init, exposure or not plan.recipe.augment),
        data=DataSummary(
            training=count(training),
            calibration=count(calibration),
            unlabelled=None if unlabelled is None else count(unlabelled.photos),
        ),
        history=tuple(history),
        seen=(*(init.info.seen if init else ()), remember([*training.people, *calibration.people])),
        lighter=lighter_of(network, training if unlabelled is None else unlabelled.photos),
    )
    model = Checkpoint(network.cpu(), info)
    return add_confidence(model, training, calibration, plan.seed) if plan.confidence else model


def provenance(plan: Plan, init: Checkpoint | None, reads_exposure: bool | None) -> Provenance:
    return Provenance(
        recipe=plan.recipe_name,
        epochs=plan.recipe.epochs,
        batch_size=plan.recipe.batch_size,
        learning_rate=plan.recipe.learning_rate,
        seed=plan.seed,
        starting_weights=init.sha256 if init else None,
        started_from_starter=bool(init and init.is_starter),
        reads_exposure=reads_exposure,
    )


def reread(
    checkpoint: Checkpoint, method: Method, calibration: Faces, flag_rate: float = 0.2
) -> Checkpoint:
    """The same squared-error network under another of the three methods that can share it."""
    fitted = checkpoint.info.architecture
    if not {fitted.method, method} <= set(SQUARED_ERROR_METHODS):
        raise InputError(f"The methods {fitted.method} and {method} cannot share a network.")
    network = SkinNet(fitted.model_copy(update={"method": method})).eval()
    network.load_state_dict(checkpoint.network.state_dict())
    return Checkpoint(network, checkpoint.info).with_info(
        architecture=network.architecture, calibration=calibrate(network, calibration, flag_rate)
    )


def inherit(network: SkinNet, start: SkinNet) -> None:
    """Take the trunk and the mean, and the rest of the head if the method is the same."""
    network.trunk.load_state_dict(start.trunk.state_dict())
    if network.architecture.method == start.architecture.method:
        network.head.load_state_dict(start.head.state_dict())
    else:
        network.head.mean.load_state_dict(start.head.mean.state_dict())
