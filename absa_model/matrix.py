"""The matrix: all that a tagger needs of what was learned, and the one part of a model that changes live."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from absa_model.calibration import probabilities, summarise
from absa_model.features import Keys, find
from absa_model.labels import Polarity
from absa_model.mentions import Leaning, strongest
from absa_model.observation import Observation, all_keys, all_vectors
from absa_model.packing import pack, unpack
from absa_model.published.decider import Decider
from absa_model.semantics import Direction, Floats

# A category is given from this probability on. Where none reaches it, the best is given from the second.
THRESHOLD = 0.45
LONE_THRESHOLD = 0.25
_CUE_GAIN = 1.5


class Matrix(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    name: str
    made_for: str  # The fingerprint of the spaCy pipeline and the encoder.
    families: tuple[str, ...]
    categories: tuple[str, ...]
    whole_reviews: bool  # Its examples were reviews, not sentences, so reviews are what it decides on.
    keys: Keys
    weights: NDArray[np.float32]  # Log-odds: a row per key, and a last one of zeros for unknown features.
    direction: Direction | None
    coefficients: Floats
    cue_keys: Keys
    cue_shifts: NDArray[np.float32]  # What each cue has proved to add to a leaning, then what all do.
    corrected: dict[int, dict[str, Polarity | None]]  # The labels that feedback gave to whole texts.
    decider: Decider | None = None  # A published method, which then scores and chooses the categories.

    def rows(self, keys: Keys) -> NDArray[np.float32]:
        return self.weights[find(self.keys, keys)]

    def score(self, keys: Keys, vectors: NDArray[np.int8] | None) -> Floats:
        """The probability of each category, for each bag in `keys`."""
        if self.decider:
            return self.decider.score(keys, len(self.families))
        semantic = self.direction.score(vectors) if self.direction and vectors is not None else None
        return probabilities(
            summarise(keys, self.rows(keys), len(self.families), semantic), self.coefficients
        )

    def choose(self, scores: Floats) -> NDArray[np.bool_]:
        if self.decider:
            best: NDArray[np.bool_] = scores.argmax(axis=1)[:, None] == np.arange(len(self.categories))
            return best
        bar = scores.max(axis=1, keepdims=True).clip(LONE_THRESHOLD, THRESHOLD)
        chosen: NDArray[np.bool_] = scores >= bar
        return chosen

    def score_observed(self, observations: Sequence[Observation]) -> Floats:
        """Score examples that were analysed before, each as one bag and without regard to `corrected`."""
        if not observations:
            return np.zeros((0, len(self.categories)))
        return self.score(all_keys(observations)[0], all_vectors(observations))

    def polarity(self, leaning: Leaning, cues: Sequence[int]) -> Polarity:
        return strongest([self.lean(leaning, cues)])

    def lean(self, leaning: Leaning, cues: Sequence[int]) -> Leaning:
        """Correct what a mention seems to say by what its cues have proved to mean."""
        shared, by_cue = self._shifts
        shifts = list(filter(None, map(by_cue.get, cues)))
        gain = _CUE_GAIN / (len(shifts) or 1) ** 0.5  # The cues of one mention partly repeat each other.
        up = down = level = 0.0
        for shift in shifts:
            up += shift[0]
            down += shift[1]
            level += shift[2]
        return (
            leaning[0] + shared[0] + gain * up,
            leaning[1] + shared[1] + gain * down,
            leaning[2] + shared[2] + gain * level,
        )

    @cached_property
    def _shifts(self) -> tuple[list[float], dict[int, list[float]]]:
        *own, shared = self.cue_shifts.tolist()
        return shared, dict(zip(self.cue_keys.tolist(), own, strict=True))

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()[:12]

    def to_bytes(self) -> bytes:
        return pack(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return unpack(data, cls)
