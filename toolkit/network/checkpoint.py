"""A trained model as one safetensors file."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from toolkit.assets import STARTER
from toolkit.domain.threshold import threshold_at
from toolkit.network.checkpoint_info import FORMAT, CheckpointInfo, Preprocessing
from toolkit.network.gaussian import rescale
from toolkit.network.skin_net import Gaussians, SkinNet
from toolkit.network.tensor_file import is_kind, read_tensors, write_tensors
from toolkit_export.base.errors import InputError
from toolkit_export.base.files import checksum
from toolkit_export.base.ownership import Kind
from toolkit_export.base.records import parse_record
from toolkit_export.bundle.folder import Bundle

KIND = "checkpoint"
CHECKPOINT = Kind("a checkpoint of this toolkit", lambda path: is_kind(path, KIND))


@dataclass(frozen=True)
class Checkpoint:
    """A network in evaluation mode on the CPU, and what is known about it."""

    network: SkinNet
    info: CheckpointInfo
    sha256: str = ""  # of its file; empty for a model that is only in memory
    is_starter: bool = False

    def with_info(self, **changes: object) -> "Checkpoint":
        return Checkpoint(self.network, self.info.model_copy(update=changes))

    def has_seen(self, people: Collection[str]) -> NDArray[np.bool_]:
        """Who trained or calibrated this model, or any model that it was fine-tuned from."""
        seen = np.zeros(len(people), dtype=bool)
        for run in self.info.seen:
            seen |= run.includes(people)
        return seen

    def seen_rows(self, rows: pd.DataFrame) -> NDArray[np.bool_]:
        """Which identified rows show someone whom it has seen, by any name or any photo."""
        seen = self.has_seen(rows["person"])
        for run in self.info.seen:
            seen |= run.includes_photos(rows["content"])
        return np.asarray(rows["identity"].isin(rows["identity"][seen]))

    @property
    def knows_its_photos(self) -> bool:
        """Whether it remembers photos, and did not start from a model that knows only names."""
        runs = self.info.seen
        return any(run.photos for run in runs) and not any(run.hashes for run in runs)

    def gaussians(self, crops: NDArray[np.uint8]) -> Gaussians:
        """The mean (N, 3) and the calibrated covariance (N, 3, 3), where there is one."""
        return self.read(self.network.features(crops))

    def read(self, features: torch.Tensor) -> Gaussians:
        """`gaussians`, given the trunk's output."""
        mean, covariance = self.network.gaussians(features)
        if covariance is None or (calibration := self.info.calibration) is None:
            return mean, None
        local = np.exp(threshold_at(mean[:, 0], 0, calibration.beta_offsets))
        return mean, rescale(covariance * local[:, None, None], calibration.beta)

    def uncertain(
        self, mean: NDArray[np.float64], covariance: NDArray[np.float64] | None
    ) -> NDArray[np.bool_] | None:
        """Which calibrated Gaussians lie above the threshold, where the method has any."""
        calibration = self.info.calibration
        if covariance is None or calibration is None:
            return None
        limit = threshold_at(mean[:, 0], calibration.threshold, calibration.threshold_offsets)
        return np.asarray(np.linalg.slogdet(covariance).logabsdet > limit)


def save_checkpoint(model: Checkpoint, path: Path) -> None:
    """Write the file whole or not at all, and never over anything but a checkpoint."""
    CHECKPOINT.claim(path)
    weights = model.network.state_dict()
    _check_finite(weights, "The trained network")
    write_tensors(path, weights, KIND, model.info.model_dump_json())


def load_checkpoint(path: Path | str | None = None) -> Checkpoint:
    """Open a checkpoint, or the starter model. Anything wrong with it is an `InputError`."""
    path = STARTER if path is None else Path(path)
    weights, text = read_tensors(path, KIND)
    info = _parse_info(text, path)
    _check_finite(weights, str(path))
    # Building draws starting weights, which must not disturb the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        network = SkinNet(info.architecture)
    try:
        network.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(
            f"The weights in {path} do not fit its architecture. Restore the file from a copy, "
            "or train again."
        ) from error
    sha256 = checksum(path)
    return Checkpoint(
        network.eval(), info, sha256, STARTER.exists() and sha256 == checksum(STARTER)
    )


def load_source(bundle: Bundle, path: Path | str | None, option: str) -> Checkpoint:
    """Open the checkpoint that a bundle was exported from. `option` is the flag that names it."""
    checkpoint = load_checkpoint(path)
    if checkpoint.sha256 != bundle.record.source_sha256:
        raise InputError(
            f"{bundle.folder} was not exported from {path or 'the starter model'}. Give {option} "
            f"the checkpoint that it came from, whose SHA-256 is {bundle.record.source_sha256}."
        )
    return checkpoint


def _parse_info(text: str, path: Path) -> CheckpointInfo:
    info = parse_record(text, path, CheckpointInfo, FORMAT)
    if info.preprocessing != Preprocessing():
        raise InputError(
            f"{path} expects pictures prepared otherwise than this toolkit does "
            f"({info.preprocessing}). Use the release that trained it, or train again."
        )
    return info


def _check_finite(weights: Mapping[str, torch.Tensor], owner: str) -> None:
    for name, values in weights.items():
        if not values.isfinite().all():
            raise InputError(f"{owner} has NaN or infinite weights in {name}. Train again.")
