"""An example after analysis: all that counting and calibration need, and none of its text."""

import heapq
from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from absa_model.features import Keys
from absa_model.labels import Polarity

SAMPLE_SIZE = 4000


class Verdict(Struct, frozen=True, array_like=True):
    """The polarity that an example gives one mention, beside what the mention seemed to say."""

    cues: list[int]
    leaning: tuple[float, float, float]
    polarity: Polarity


class Observation(Struct, frozen=True, array_like=True):
    """Encodes with msgspec, as JSON or MessagePack."""

    text_key: int
    sentences: int
    keys: bytes  # Little-endian uint64, as `bag_keys` lays them out.
    vector: bytes  # int8; empty without an encoder.
    categories: dict[str, Polarity | None]
    verdicts: list[Verdict]


def all_keys(observations: Sequence[Observation]) -> tuple[Keys, NDArray[np.intp]]:
    """Every key, end to end, and the observation that each belongs to."""
    keys = np.frombuffer(b"".join(one.keys for one in observations), "<u8")
    return keys, np.arange(len(observations)).repeat([len(one.keys) // 8 for one in observations])


def all_vectors(observations: Sequence[Observation]) -> NDArray[np.int8]:
    width = len(observations[0].vector) if observations else 0
    return np.frombuffer(b"".join(one.vector for one in observations), np.int8).reshape(
        len(observations), width
    )


def truth(observations: Sequence[Observation], categories: Sequence[str]) -> NDArray[np.bool_]:
    present = [[name in one.categories for name in categories] for one in observations]
    return np.array(present, bool).reshape(len(observations), len(categories))


def sample(observations: Iterable[Observation], size: int = SAMPLE_SIZE) -> list[Observation]:
    """A bounded sample, chosen by hash, so that it does not depend on the order or the batches of arrival."""
    return heapq.nsmallest(size, observations, key=lambda one: (one.text_key, sorted(one.categories)))
