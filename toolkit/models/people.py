"""Remember whom a model has seen without storing who they are."""

import hashlib
import secrets
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict


class SeenPeople(BaseModel):
    """Salted hashes of the people whom one training run learned from or calibrated on."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    salt: str
    hashes: tuple[str, ...]

    def includes(self, people: Iterable[str]) -> NDArray[np.bool_]:
        known = set(self.hashes)
        return np.array([_hash(self.salt, person) in known for person in people], dtype=bool)


def remember(people: Iterable[str]) -> SeenPeople:
    """Hash under a fresh salt, so that two checkpoints cannot be matched person by person."""
    salt = secrets.token_hex(16)
    return SeenPeople(salt=salt, hashes=tuple(sorted({_hash(salt, person) for person in people})))


def _hash(salt: str, person: str) -> str:
    return hashlib.sha256(f"{salt}{person}".encode()).hexdigest()[:16]
