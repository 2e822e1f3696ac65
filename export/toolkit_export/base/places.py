"""Where in the user's code a file's operators came from."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

WHOLE_MODEL = "(the model itself)"


class Place(NamedTuple):
    module: str = ""  # as `named_modules()` has it, so the top module's is empty
    line: str = ""  # such as "nets/small.py:12"

    def __str__(self) -> str:
        return f"{self.module} ({self.line})" if all(self) else self.module or self.line


Places = Mapping[int, Place]  # by an operator's position in its file


def spread(known: Places, operators: Sequence[tuple[Iterable[Hashable], ...]]) -> Places:
    """What a converter added belongs with the maker of its input, or else with its reader.

    Each operator is given as the tensors that it reads, and those that it writes.
    """
    places, numbered = dict(known), [*enumerate(operators)]
    for way in 1, -1:
        tensors: dict[Hashable, Place] = {}
        for number, ends in numbered[::way]:
            before, after = ends[::way]
            beside = (tensors[tensor] for tensor in before if tensor in tensors)
            if place := places.get(number) or next(beside, None):
                places[number] = place
                tensors |= dict.fromkeys(after, place)
    return places


def numbers_by(part: Literal["module", "line"], places: Places) -> dict[str, str]:
    """As a bundle stores them: {"stem.conv": "2 3"}."""
    found = defaultdict(list)
    for number, place in sorted(places.items()):
        if name := getattr(place, part):
            found[name].append(str(number))
    return {name: " ".join(numbers) for name, numbers in found.items()}


def places_from(modules: Mapping[str, str], lines: Mapping[str, str]) -> Places:
    """The inverse of `numbers_by`. Older bundles have no lines, and name the top module."""
    module, line = (
        {
            int(number): name
            for name, numbers in stored.items()
            for number in numbers.split()
            if number.isdecimal() and name != WHOLE_MODEL
        }
        for stored in (modules, lines)
    )
    return {n: Place(module.get(n, ""), line.get(n, "")) for n in module | line}
