"""A TOML file whose mistakes are told with their lines."""

import tomllib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from toolkit_export.base.errors import InputError

_MOST_BYTES = 100_000


class TomlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file() or path.stat().st_size > _MOST_BYTES:
            raise InputError(f"There is no project file {path}. Write one, or give its path.")
        try:
            self._text = path.read_text("utf-8-sig")
            self.document = tomllib.loads(self._text)
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8, as TOML must be. Save it so.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not TOML: {error}.") from None

    @contextmanager
    def at(self, *keys: str) -> Iterator[None]:
        """An `InputError` in the block gets the line that sets those nested keys."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.path}, line {self._line(keys)}: {error}") from None

    def require_known(self, table: dict[str, Any], known: Collection[str], *keys: str) -> None:
        for key in table:
            if key not in known:
                close = " or ".join(f"`{each}`" for each in get_close_matches(key, known, 1, 0.7))
                advice = f"Did you mean {close}?" if close else f"There are {', '.join(known)}."
                with self.at(*keys, key):
                    place = f"in [{'.'.join(keys)}]" if keys else "above the models"
                    raise InputError(f"There is no key `{key}` {place}. {advice}")

    def _line(self, keys: tuple[str, ...]) -> int:
        """tomllib keeps no lines, so this finds the longest opening that still lacks the keys."""
        lines, without = self._text.split("\n"), 0
        for count in range(1, len(lines) + 1):
            with suppress(tomllib.TOMLDecodeError):  # it ends inside a value
                value = tomllib.loads("\n".join(lines[:count]))
                try:
                    for key in keys:
                        value = value[key]
                    break
                except KeyError:
                    without = count
        return min(without + 1, len(lines))
