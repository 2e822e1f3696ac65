"""Sentences that say what was scored and how."""

from toolkit.evaluation.results import Comparison, Evaluation

INTERVALS = (
    "With each figure is its 95% interval, from resampling people; under 5 people give none."
)
NO_READINGS = (
    "The manifest has no readings, so these figures compare photos, and are never accuracy."
)


def describe_scope(result: Evaluation) -> list[str]:
    whose = (
        "either model"
        if result.verdict and not result.verdict.old_may_have_seen_them
        else "the model"
    )
    return [
        f"Model: {result.model}.",
        f"Left out: {result.seen_people:,} people ({result.seen_photos:,} photos) whom {whose} "
        f"trained or calibrated on, and {result.photos_without_face:,} photos with no usable face.",
        *([NO_READINGS] if result.summary is None else []),
    ]


def describe_evaluation(result: Evaluation) -> list[str]:
    """With what a reader of the tables needs."""
    overall = None if result.summary is None else result.summary.overall
    no_auc = overall is not None and overall.log_likelihood is not None and overall.auc is None
    auc = ["There is no AUC: it needs photos on both sides of ΔE 1."] if no_auc else []
    return [*describe_scope(result), INTERVALS, *auc]


def describe_comparison(result: Comparison) -> list[str]:
    overall = result.methods["none"].summary.overall
    return [
        f"{result.folds}-fold cross-validation by person, of {overall.people:,} people in "
        f"{overall.photos:,} photos; {result.photos_without_face:,} more had no usable face.",
        f"Each network had {result.epochs} epochs of the {result.recipe} recipe, seed "
        f"{result.seed}. none, dropout, sampling-free and constant covariance share one network.",
        f"Times are for one aligned face, with {result.timed_on}.",
        INTERVALS,
    ]
