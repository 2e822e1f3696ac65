"""How to read a network's outputs. No gate can notice a wrong reading, so nothing is guessed."""

from collections.abc import Mapping, Sequence

import numpy as np

from toolkit_export.base.batches import Array
from toolkit_export.base.console import say
from toolkit_export.base.errors import InputError
from toolkit_export.tasks.outputs import Returned, Shape

UNITS = {"pixels": "coordinates in pixels", "0-1": "coordinates as shares of the picture's sides"}
_ORDERS = {"x-first": "x before y", "y-first": "y before x"}


class Layout:
    """The words of `--layout`, each of which answers one question about the outputs."""

    def __init__(self, words: Sequence[str] | None, hint: str = "") -> None:
        self._told, self._hint = words or (), hint
        self._asked: list[str] = []
        self._meanings: dict[str, str] = {}

    def settle(
        self, choices: Mapping[str, str], evident: Mapping[str, object], how: str = "inferred"
    ) -> str:
        """The word that was given, or else the only one for which the outputs are evidence."""
        told = [word for word in choices if word in self._told]
        if len(told) > 1:
            raise InputError(f"--layout has both {told[0]} and {told[1]}. Give one of them.")
        found = told or [word for word, holds in evident.items() if holds]
        if len(found) != 1:
            options = "".join(f"\n  {word}: {meaning}" for word, meaning in choices.items())
            raise InputError(
                "The network's outputs can be read in several ways, and no gate would notice the "
                f"wrong one. {self._hint}Add one of these to --layout:{options}"
            )
        self._asked += choices
        self._meanings[found[0]] = choices[found[0]] + ("" if told else f" ({how})")
        return found[0]

    def settle_order(self) -> bool:
        """Whether y comes before x."""
        return self.settle(_ORDERS, {"x-first": True}, "assumed") == "y-first"

    def __contains__(self, word: str) -> bool:
        return word in self._meanings

    def contradict(self, word: str, better: str, evidence: str) -> None:
        """A word that was given is only warned of, since the network may be what is unusual."""
        fault = f"{evidence}, which fits --layout {better} and not {word}."
        if word not in self._told:
            raise InputError(f"{fault} Add {better} to --layout, or {word} if that is right.")
        say(f"Warning: {fault} Look at the answers with `toolkit predict --picture`.")

    def conclude(self, returned: Sequence[Returned], used: Sequence[int]) -> None:
        if idle := [word for word in self._told if word not in self._asked]:
            raise InputError(
                f"--layout has `{idle[0]}`, which says nothing of these outputs. Choose from "
                f"{', '.join(self._asked)}."
            )
        meanings = "; ".join(self._meanings.values())
        say(f"The outputs are read as --layout {','.join(self._meanings)}: {meanings}.")
        if rest := [each.key or f"output_{n}" for n, each in enumerate(returned) if n not in used]:
            say(f"The model files leave out the network's {', '.join(rest)}.")


def evident_units(coordinates: Array, picture: Shape) -> dict[str, bool]:
    low, high = np.quantile(coordinates, [0.01, 0.99])
    return {"pixels": high > max(min(picture) / 2, 4), "0-1": low > -0.25 and 0.25 < high < 1.5}
