"""What a checkpoint says about its weights."""

from typing import Annotated, Literal

from pydantic import Field

from toolkit.domain.combining import MOST_SHARED
from toolkit.domain.contract import LEFT_EYE, RESAMPLER, RIGHT_EYE, SIZE
from toolkit.domain.figures import Skill, Summary
from toolkit.domain.threshold import Curve
from toolkit.domain.tuning import Tuning
from toolkit.network.people import Seen
from toolkit.network.skin_net import Architecture
from toolkit_export.base.records import StrictRecord

FORMAT = 2

_Share = Annotated[float, Field(ge=0, le=MOST_SHARED)]


class Preprocessing(StrictRecord):
    """How the pictures were aligned, and what the labels mean."""

    size: int = SIZE
    left_eye: tuple[float, float] = LEFT_EYE
    right_eye: tuple[float, float] = RIGHT_EYE
    resampler: str = RESAMPLER
    illuminant: Literal["D65"] = "D65"
    observer_degrees: Literal[2] = 2


class Calibration(StrictRecord):
    """Beta scales the covariance; `flag_rate` of the photos had a log_det above the threshold."""

    beta: Annotated[float, Field(gt=0)]
    beta_offsets: Curve = ()  # added to log β, along the predicted L*
    threshold: float
    threshold_offsets: Curve = ()  # see `threshold_at`
    flag_rate: Annotated[float, Field(gt=0, lt=1)]
    shared_error: tuple[_Share, _Share, _Share] | None = None  # see `combining`


class Count(StrictRecord):
    people: int
    photos: int


class DataSummary(StrictRecord):
    """The sizes of the three sets, which overlap in a small study, and each `group`'s people."""

    training: Count
    calibration: Count
    test: Count = Count(people=0, photos=0)
    unlabelled: Count | None = None
    people_per_group: dict[str, int] = Field(default_factory=dict)


class Provenance(StrictRecord):
    """How the weights were made. `starting_weights` is the SHA-256 of the fine-tuned model."""

    recipe: str
    epochs: int
    batch_size: int
    learning_rate: float
    seed: int
    starting_weights: str | None = None
    started_from_starter: bool = False
    reads_exposure: bool | None = None  # see `admit_exposure`; format 1 does not say


class Epoch(StrictRecord):
    """Mean ΔE and mean loss of one epoch, on the training and the calibration people."""

    training_error: float
    training_loss: float
    held_out_error: float
    held_out_loss: float


class CheckpointInfo(StrictRecord):
    """A checkpoint's metadata. The method `none` has no calibration."""

    format: int = FORMAT
    architecture: Architecture
    preprocessing: Preprocessing = Preprocessing()
    calibration: Calibration | None
    provenance: Provenance
    data: DataSummary
    metrics: Summary | None = None
    skill: Skill | None = None
    tuning: Tuning | None = None
    history: tuple[Epoch, ...] = ()
    seen: tuple[Seen, ...] = ()
    lighter: tuple[float, ...] = ()  # see `lighter_of`; format 1 has none

    @property
    def faults(self) -> list[str]:
        """Why this model should not be used, if its test gave any reason."""
        return [part.fault for part in (self.tuning, self.skill) if part and part.fault]
