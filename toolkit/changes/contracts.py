"""How a model's contract and files changed, and which of that breaks an app's code."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

from toolkit_export.bundle.record import ModelRecord
from toolkit_export.contract import Contract, Tensor

_LONGEST = 80  # characters; longer values are only said to have changed
# An app learns this one's length from the bundle's own catalogue, which may grow.
_ANY_LENGTH = ("shade_score",)


def breaking_changes(old: ModelRecord, new: ModelRecord) -> Iterator[str]:
    before, now = old.contract, new.contract
    if before.name != now.name:
        yield f"the model {before.name} is now called {now.name}"
    for kind in "input", "output":
        present = {tensor.name: tensor for tensor in getattr(now, f"{kind}s")}
        for tensor in getattr(before, f"{kind}s"):
            if tensor.name not in present:
                yield f"the {kind} {tensor.name} is gone or renamed"
            elif tensor.name in _ANY_LENGTH and min(tensor.size, present[tensor.name].size) > 1:
                continue
            elif _form(tensor) != (form := _form(present[tensor.name])):
                yield f"the {kind} {tensor.name} was {_form(tensor)}, and is {form}"
    yield from (f"the input {n} is new" for n in now.input_names if n not in before.input_names)
    if _reordered(before.input_names, now.input_names):
        yield "the inputs are in another order"
    yield from (f"the {target} file is gone" for target in old.files if target not in new.files)


def other_changes(old: ModelRecord, new: ModelRecord) -> Iterator[str]:
    known = old.contract.output_names
    yield from (f"the output {n} is new" for n in new.contract.output_names if n not in known)
    before, now = _facts(old.contract), _facts(new.contract)
    for key in before | now:
        was, value = before.get(key, "none"), now.get(key, "none")
        if _reordered(was, value) and isinstance(value[0], str):
            yield f"{key}: reordered"
        elif was != value:
            words = " → ".join(f"{v:.6g}" if isinstance(v, float) else str(v) for v in (was, value))
            yield f"{key}: {words if len(words) <= _LONGEST else 'changed'}"
    yield from (f"the {target} file is new" for target in new.files if target not in old.files)
    targets = defaultdict(list)
    for target, field in product(old.files, ("precision", "requires")):
        was, value = (getattr(m.files.get(target, old.files[target]), field) for m in (old, new))
        if was != value:
            targets[f"{was} → {value}"].append(target)
    yield from (f"{', '.join(its)}: {words}" for words, its in targets.items())


def _facts(contract: Contract) -> dict[str, Any]:
    """Its metadata, with what older bundles leave unsaid, and without the gates' limits."""
    facts: dict[str, Any] = dict(contract.metadata)
    if "crop" in facts:
        facts.setdefault("fit", "middle")
    gates = facts.pop("gates", {})
    return facts | {key: gates.get(key, "none") for key in ("task", "min_score", "max_overlap")}


def _form(tensor: Tensor) -> str:
    kind = "a picture" if getattr(tensor, "kind", "") == "image" else tensor.dtype
    return f"{kind} of {'x'.join(map(str, tensor.shape))}"


def _reordered(old: Any, new: Any) -> bool:
    lists = isinstance(old, list) and isinstance(new, list)
    return lists and old != new and sorted(map(str, old)) == sorted(map(str, new))
