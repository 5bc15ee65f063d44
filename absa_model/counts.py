"""Everything that is learned from examples, as whole numbers that add up a batch at a time."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from absa_model.features import is_marker
from absa_model.mentions import POLARITIES
from absa_model.observation import Observation, all_keys, all_vectors, truth
from absa_model.packing import pack, unpack
from absa_model.semantics import Moments
from absa_model.table import SEEN, Table

# In `cues`, a column per polarity that was given and one per polarity that the text seemed to have.
SEEMED = tuple(f"seemed {polarity}" for polarity in POLARITIES)
CUE_COLUMNS = tuple(sorted((SEEN, *POLARITIES, *SEEMED)))
PERCENT = 100

_TOTAL = np.zeros(1, np.uint64)


class Counts(Struct, frozen=True):
    totals: Table = field(default_factory=Table)  # One row: examples per category.
    features: Table = field(default_factory=Table)  # Examples per feature and category.
    cues: Table = field(default_factory=Table)  # Polarities per opinion cue, in percent.
    texts: Table = field(default_factory=Table)  # Whole texts; columns are "polarity:category".
    moments: Moments = field(default_factory=Moments)

    @classmethod
    def of(cls, observations: Sequence[Observation]) -> Self:
        names = sorted({name for one in observations for name in one.categories})
        columns = [SEEN, *names]
        labels = np.column_stack([np.ones(len(observations), bool), truth(observations, names)])
        keys, owners = all_keys(observations)
        real = ~is_marker(keys)
        return cls(
            totals=Table.tally(_TOTAL, columns, labels.sum(axis=0)),
            features=Table.tally(keys[real], columns, labels[owners[real]]),
            cues=_tally_cues(observations),
            texts=_tally_texts(observations),
            moments=Moments.of(all_vectors(observations), columns, labels),
        )

    @property
    def examples(self) -> int:
        return self.examples_of(SEEN)

    @property
    def categories(self) -> tuple[str, ...]:
        return tuple(name for name in self.totals.columns if name != SEEN)

    def examples_of(self, category: str) -> int:
        return int(self.totals.read(_TOTAL, [category])[0, 0])

    def __add__(self, other: Self) -> Self:
        return self._combine(other, 1)

    def __sub__(self, other: Self) -> Self:
        return self._combine(other, -1)

    def _combine(self, other: Self, sign: int) -> Self:
        parts = (getattr(self, name).combine(getattr(other, name), sign) for name in self.__struct_fields__)
        return type(self)(*parts)

    def prune(self, most_features: int) -> Self:
        """Drop the rarest features. Cues and whole texts are each held to a tenth as many rows."""
        return replace(
            self,
            features=self.features.prune(most_features),
            cues=self.cues.prune(most_features // 10),
            texts=self.texts.prune(most_features // 10),
        )

    def to_bytes(self) -> bytes:
        return pack(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return unpack(data, cls)


def _tally_cues(observations: Sequence[Observation]) -> Table:
    verdicts = [verdict for one in observations for verdict in one.verdicts]
    amounts = np.zeros((len(verdicts), len(CUE_COLUMNS)), np.int32)
    seemed = [CUE_COLUMNS.index(name) for name in SEEMED]
    for row, verdict in zip(amounts, verdicts, strict=True):
        row[[CUE_COLUMNS.index(SEEN), CUE_COLUMNS.index(verdict.polarity)]] = PERCENT
        row[seemed] = [round(PERCENT * share) for share in verdict.leaning]
    keys = np.array([cue for verdict in verdicts for cue in verdict.cues], np.uint64)
    return Table.tally(keys, CUE_COLUMNS, amounts.repeat([len(verdict.cues) for verdict in verdicts], axis=0))


def _tally_texts(observations: Sequence[Observation]) -> Table:
    labels = [
        {SEEN, *(f"{polarity or ''}:{name}" for name, polarity in one.categories.items())}
        for one in observations
    ]
    columns = sorted({column for label in labels for column in label})
    keys = np.array([one.text_key for one in observations], np.uint64)
    return Table.tally(keys, columns, [[column in label for column in columns] for label in labels])
