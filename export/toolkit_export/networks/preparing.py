"""Makes a network and the user's cases into an `Exportable`: contract, gates and cases."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import product

import numpy as np
import torch
from pydantic import JsonValue, ValidationError
from torch import nn

from toolkit_export.base.batches import Array, Arrays, as_input
from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError
from toolkit_export.base.keywords import flag
from toolkit_export.bindings.rendering import type_name
from toolkit_export.check.gates import NotRun
from toolkit_export.contract import Contract, Features, Image, Tensor
from toolkit_export.networks.arrays import generated_like, is_pictures, is_whole
from toolkit_export.networks.fusing import TRUNK, Cast, Fused, Pixels
from toolkit_export.networks.network import Channels, Network, users_code
from toolkit_export.networks.normalisation import better_fit
from toolkit_export.pipeline import Exportable, PrivateCases
from toolkit_export.settings import DecodingSettings, Fit, NetworkSettings, Task
from toolkit_export.tasks import BY_TASK
from toolkit_export.tasks.outputs import identifier
from toolkit_export.tasks.task import Decoded, TaskGates

FEWEST_CASES = 16  # of the user's
MOST_CASES = 400
GENERATED_CASES = 32  # stored in the bundle; as many others calibrate

_STORED_BYTES = 32_000_000  # of inputs and outputs; above it there are fewer generated cases
_JUDGED_BYTES = 256_000_000  # the same, for the user's cases that judge
_FEWEST_GENERATED = 8
_FOR_STATISTICS = 32  # cases
_REFERENCE_SEED, _CALIBRATION_SEED = 100, 200
_USUAL_FITS: dict[str, Fit] = {"detection": "whole", "keypoints": "whole"}

# (height, width, fit, the share of each side to keep, how many at most) to RGB pictures
Photos = Callable[[int, int, Fit, float, int], Array]


@dataclass(frozen=True, kw_only=True)
class Description(NetworkSettings):
    task: Task

    def __post_init__(self) -> None:
        super().__post_init__()
        for field in fields(DecodingSettings):
            given = getattr(self, field.name) != field.default
            if given and field.name not in BY_TASK[self.task].settings:
                raise InputError(f"{flag(field.name)} is not for --task {self.task}. Leave it out.")


def prepare(network: Network, description: Description, given: Photos | Arrays) -> Exportable:
    """Half of the given cases calibrate and half judge. The bundle gets generated ones."""
    keywords: Sequence[str] = ()
    fit = description.fit or _USUAL_FITS.get(description.task, "middle")
    if callable(given):
        size = _picture_size(network, description)
        own, noun = {"image": given(*size, fit, network.crop, MOST_CASES)}, "photos"
    elif description.size or description.fit:
        option = "--size" if description.size else "--fit"
        raise InputError(f"{option} goes with --photos. The arrays of --inputs have their own.")
    else:
        (own, keywords), noun = _in_argument_order(network, given), "cases"
    own = _shuffled_without_copies(own, noun)

    def generated(count: int, seed: int) -> dict[str, Array]:
        return {k: generated_like(v, count, seed + i) for i, (k, v) in enumerate(own.items())}

    metadata = _normalisation(network, description, any(map(is_pictures, own.values())))
    probes = [
        _tensor(name, np.concatenate([values, own[name][:_FEWEST_GENERATED]]))
        for name, values in generated(_FEWEST_GENERATED, _REFERENCE_SEED).items()
    ]
    fused = _fuse(network, own, metadata, probes, keywords)
    with users_code("Running the network"):
        returned = fused.returned(probes)
    told = replace(description, mean=metadata.get("mean"), std=metadata.get("std"))
    tail = BY_TASK[description.task].tail(returned, tuple(probes[0].shape[1:3]), told)
    fused.steps, outputs, gates = tail.steps, tail.outputs, tail.gates
    if metadata:
        _require_fitting_pixels(fused, own, metadata, told=_is_told(network, description))
    _require_varied(fused, [x[:_FEWEST_GENERATED] for x in probes])
    if tail.examine and callable(given):
        tail.examine(lambda photos: _answers(fused, {"image": photos}), own["image"][:FEWEST_CASES])

    stored: dict[str, JsonValue] = {key: [*values] for key, values in metadata.items()}
    stored["gates"] = gates.model_dump(mode="json")
    if callable(given):
        stored |= {"fit": fit, "crop": network.crop} if fit == "middle" else {"fit": fit}
    if network.labels:
        stored["labels"] = [*network.labels]
    contract = _contract(description.name or _camel_case(network.name), own, outputs, stored)

    case_bytes = sum(v[0].nbytes for v in own.values()) + 4 * sum(t.size for t in outputs)
    count = min(max(_STORED_BYTES // case_bytes, _FEWEST_GENERATED), GENERATED_CASES)
    half = min(_count(own) // 2, max(_JUDGED_BYTES // case_bytes, FEWEST_CASES // 2))
    say(f"Of your {noun}, {half} calibrate int8 and {half} others judge each file.")
    # Generated cases calibrate too, since `check` will run the file on some.
    order = np.random.default_rng(0).permutation(half + count)
    calibration = {
        name: np.concatenate([own[name][:half], values])[order]
        for name, values in generated(count, _CALIBRATION_SEED).items()
    }
    judging = {name: values[half : 2 * half] for name, values in own.items()}
    return Exportable(
        fused,
        contract,
        cases=generated(count, _REFERENCE_SEED),
        gates=gates,
        trunk=TRUNK,
        root=TRUNK,
        calibration=calibration,
        private=PrivateCases(f"held-out {noun}", judging, _on_photos(gates, fused, judging)),
        source_sha256=network.sha256,
    )


def _answers(fused: Fused, cases: Arrays) -> Arrays:
    with torch.no_grad():
        outputs = fused(*(_tensor(name, values) for name, values in cases.items()))
    return {name: values.numpy() for name, values in outputs.items()}


def _on_photos(gates: TaskGates, fused: Fused, photos: Arrays) -> TaskGates:
    """Photos on which not even PyTorch's own answers could be judged are refused at once."""
    if not isinstance(gates, Decoded):
        return gates
    answers, gates = _answers(fused, photos), gates.on_photos()
    for finding in gates(answers, answers, "float32"):
        if isinstance(finding, NotRun):
            raise InputError(
                f"In the photos that judge the files, {finding.why}. Give photos of what the "
                "network finds, and check --layout, --mean and --std."
            )
    return gates


def _picture_size(network: Network, description: Description) -> tuple[int, int]:
    match network.shapes:
        case [(3, height, width)] | [(height, width, 3)]:
            if network.fixed and description.size not in (None, (height, width)):
                raise InputError(
                    f"The network was exported for pictures of {height}x{width} only. "
                    "Leave --size out, or export it again."
                )
            return description.size or (height, width)
        case []:
            if not description.size:
                raise InputError(
                    "The network does not tell the size of its pictures. Give --size, as in "
                    "--size 224, or --size 192x256 for a height and a width."
                )
            return description.size
    raise InputError(
        f"The network takes {' and '.join(str((1, *shape)) for shape in network.shapes)}, which is "
        "not one RGB picture. Use --task tensors, with its inputs in --inputs FILE.npz."
    )


def _in_argument_order(network: Network, arrays: Arrays) -> tuple[dict[str, Array], list[str]]:
    """With the names of the last ones, which cannot be given by position."""
    known = [*network.input_names, *network.keywords]
    if len(arrays) == 1 and len(network.shapes) <= 1:
        return {identifier(name, "input_"): values for name, values in arrays.items()}, []
    names = [name for name in known if name in arrays]
    if len(names) < max(len(arrays), len(network.shapes)):
        raise InputError(
            f"The arrays are named {', '.join(arrays)}, and the network's arguments are "
            f"{', '.join(known) or 'unnamed'}. Name each array after its argument."
        )
    positional = sum(map(str.__eq__, names, network.input_names))
    return {identifier(name, "input_"): arrays[name] for name in names}, names[positional:]


def _shuffled_without_copies(cases: Arrays, noun: str) -> dict[str, Array]:
    """A case that calibrates must not also judge."""
    distinct: dict[int, int] = {}
    for index in np.random.default_rng(0).permutation(_count(cases)):
        distinct.setdefault(hash(tuple(v[index].tobytes() for v in cases.values())), index)
        if len(distinct) == MOST_CASES:
            break
    if len(distinct) < FEWEST_CASES:
        raise InputError(
            f"There are {len(distinct)} different {noun}, and {FEWEST_CASES} or more are needed: "
            "half calibrate and half judge. Give a few hundred like those that the app will see."
        )
    return {name: values[list(distinct.values())] for name, values in cases.items()}


def _normalisation(network: Network, description: Description, used: bool) -> dict[str, Channels]:
    mean, std = description.mean or network.mean, description.std or network.std
    if not used:
        if description.mean or description.std:
            raise InputError(
                "--mean and --std are for pictures, and no array holds bytes of shape "
                "(cases, height, width, 3). Leave them out."
            )
        return {}
    return {"mean": mean or (0.0, 0.0, 0.0), "std": std or (1.0, 1.0, 1.0)}


def _is_told(network: Network, description: Description) -> bool:
    return bool(description.mean or description.std or network.mean or network.std)


def _require_fitting_pixels(
    fused: Fused, cases: Arrays, pixels: dict[str, Channels], told: bool
) -> None:
    """A normalisation that was told is only warned of, since the photos may be what is unusual."""
    sample = [_tensor(name, values[:_FOR_STATISTICS]) for name, values in cases.items()]
    with users_code("Running the network"):
        better = better_fit(fused.normalising, (pixels["mean"], pixels["std"]), sample)
    fault = "The statistics of the network's first batch norm contradict"
    if better and told:
        say(f"Warning: {fault.lower()} this --mean and --std. They best fit {better}.")
    elif better:
        raise InputError(
            f"{fault} pixels of 0-1, which it gets without --mean and --std. They best fit "
            f"{better}. Give the values that it was trained with, or --mean 0 --std 1 if 0-1 is "
            "right."
        )
    elif not told:
        say("The network gets pixels of 0-1. If it was trained on others, give --mean and --std.")


def _fuse(
    network: Network,
    cases: Arrays,
    pixels: dict[str, Channels],
    probes: Sequence[torch.Tensor],
    keywords: Sequence[str],
) -> Fused:
    """A network gets the first layout of pictures, and type of whole numbers, that it runs on."""
    pictures = [is_pictures(values) for values in cases.values()]
    told = [s[0] == 3 for s, is_one in zip(network.shapes, pictures, strict=False) if is_one]
    failures = []
    choices = (_adapters(values, pixels, told[:1] or [True, False]) for values in cases.values())
    for adapters in product(*choices):
        if len({each.planar for each in adapters if isinstance(each, Pixels)}) > 1:
            continue
        fused = Fused(network.module, adapters, keywords).eval()
        shapes = tuple(tuple(a(x[:1]).shape[1:]) for a, x in zip(adapters, probes, strict=True))
        if network.fixed and shapes != network.shapes:
            raise InputError(
                f"The network takes cases of shape {', '.join(map(str, network.shapes))}, and "
                f"these are {', '.join(map(str, shapes))}. Save them in that shape."
            )
        batch = " and ".join(str((1, *shape)) for shape in shapes)
        try:
            with users_code(f"Running the network on {batch}", "Check the size."), torch.no_grad():
                fused.raw(*(x[:1] for x in probes))
        except InputError as failure:
            failures.append(failure)
        else:
            return fused
    raise failures[0]


def _adapters(values: Array, pixels: dict[str, Channels], layouts: list[bool]) -> list[nn.Module]:
    if is_pictures(values):
        return [Pixels(**pixels, planar=planar) for planar in layouts]
    if not is_whole(values):
        return [nn.Identity()]
    return [Cast(torch.bool if values.dtype == bool else torch.int64), Cast(torch.float32)]


def _tensor(name: str, values: Array) -> torch.Tensor:
    return torch.tensor(as_input(name, values, is_whole(values)))


def _input(name: str, values: Array) -> Image | Features:
    shape = values.shape[1:]
    if is_pictures(values):
        return Image(name=name, shape=shape, description="An upright picture, sRGB 0-255")
    if not is_whole(values):
        return Features(name=name, shape=shape)
    meaning = "Flags: 1 for true, 0 for false" if values.dtype == bool else "Whole numbers"
    return Features(name=name, shape=shape, dtype="int32", description=meaning)


def _require_varied(fused: Fused, cases: Sequence[torch.Tensor]) -> None:
    with torch.no_grad():
        runs = (fused(*case).values() for case in zip(*(x.split(1) for x in cases), strict=True))
        outputs = next(runs)
        with users_code("Running the network"):
            if any((a != b).any() for run in runs for a, b in zip(outputs, run, strict=True)):
                return
    fault = "The network gives one answer for all generated cases"
    if any(values.is_floating_point() for values in outputs):
        raise InputError(f"{fault}, so they prove nothing. Check its weights, --mean and --std.")
    say(f"{fault}, so `toolkit check` proves little. Return its scores beside its labels.")


def _contract(
    name: str, cases: Arrays, outputs: Sequence[Tensor], metadata: dict[str, JsonValue]
) -> Contract:
    inputs = tuple(_input(key, values) for key, values in cases.items())
    try:
        contract = Contract(name=name, inputs=inputs, outputs=tuple(outputs), metadata=metadata)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise InputError(f"The network's {cause}. Rename an output.") from None
    type_name(contract)  # refuses, before any conversion, names that clash in Swift and Kotlin
    return contract


def _camel_case(text: str) -> str:
    """`mobilenetv3_small_100` gives `Mobilenetv3Small100`."""
    words = re.findall(r"[A-Za-z0-9]+", text)
    return identifier("".join(word[0].upper() + word[1:] for word in words), "Net")[:64]


def _count(cases: Arrays) -> int:
    return len(next(iter(cases.values())))
