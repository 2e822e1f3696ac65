"""Remember whom and which photos a model has seen, without storing either."""

import base64
import hashlib
import secrets
from collections.abc import Iterable
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from toolkit.data.identity import plain_name
from toolkit_export.base.records import StrictRecord

# Among 25,000 hashes of this length, one stranger in 40 million is taken for seen.
_HASH_BYTES = 5
_MOST_DIGITS = 16  # of a number whose leading zeros were lost

# Sorted hashes, end to end, in base 85.
_Packed = Annotated[str, Field(pattern=r"^[0-9A-Za-z!#$%&()*+\-;<=>?@^_`{|}~]*$")]


class Seen(StrictRecord):
    """Salted hashes of people and photos that a run learned from or calibrated on."""

    salt: str
    people: _Packed = ""  # by plain name
    photos: _Packed = ""  # by content
    hashes: tuple[str, ...] = ()  # format 1: people, by their names as written

    def includes(self, people: Iterable[str]) -> NDArray[np.bool_]:
        if not self.hashes:
            return self._among(self.people, map(plain_name, people))
        known = {bytes.fromhex(text) for text in self.hashes}
        found = (any(_hash(self.salt, s)[:8] in known for s in _spellings(p)) for p in people)
        return np.fromiter(found, bool)

    def includes_photos(self, contents: Iterable[str]) -> NDArray[np.bool_]:
        return self._among(self.photos, contents)

    def _among(self, packed: str, texts: Iterable[str]) -> NDArray[np.bool_]:
        joined = base64.b85decode(packed)
        known = {joined[at : at + _HASH_BYTES] for at in range(0, len(joined), _HASH_BYTES)}
        return np.fromiter((_hash(self.salt, text)[:_HASH_BYTES] in known for text in texts), bool)


def remember(people: Iterable[str] = (), photos: Iterable[str] = ()) -> Seen:
    """Hash under a fresh salt, so that two checkpoints cannot be matched person by person.

    `photos` are the `content` of identified rows.
    """
    salt = secrets.token_hex(16)

    def pack(texts: Iterable[str]) -> str:
        hashes = sorted({_hash(salt, text)[:_HASH_BYTES] for text in texts})
        return base64.b85encode(b"".join(hashes)).decode()

    return Seen(salt=salt, people=pack(map(plain_name, people)), photos=pack(photos))


def _spellings(person: str) -> set[str]:
    """How a name may have been written before a spreadsheet or a typist changed it."""
    name = plain_name(person)
    if name.isdecimal():
        return {person, f"{name}.0", *(name.zfill(width) for width in range(_MOST_DIGITS + 1))}
    return {person, name, name.upper(), name.title()}


def _hash(salt: str, text: str) -> bytes:
    return hashlib.sha256(f"{salt}{text}".encode()).digest()
