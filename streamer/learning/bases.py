"""The base model that learning starts from: `--model`, or the one that the operator published."""

from typing import NamedTuple, Self

from msgspec import Struct

from absa_model.fitting import Knowledge
from absa_model.matrix import Matrix
from absa_model.model import Card, Model
from absa_model.packing import pack, unpack
from streamer.learning.control import PUBLISHED, Control
from streamer.learning.decisions import Marks


class _Bundle(Struct, frozen=True):
    """A model without its spaCy pipeline and encoder, which each process has already."""

    card: Card
    matrix: Matrix
    knowledge: Knowledge


class Base(NamedTuple):
    model: Model
    starts: Marks  # Where its feedback begins.

    @classmethod
    def of(cls, model: Model, starts: Marks) -> Self:
        """An exported model must not count its own feedback again."""
        return cls(model, starts.furthest(model.card.absorbed.get(starts.topic_id, {})))


def bundled(model: Model) -> bytes:
    return pack(_Bundle(model.card, model.matrix, model.knowledge))


def published_matrix(control: Control) -> Matrix:
    return unpack(control.attachment(PUBLISHED), _Bundle).matrix


def current_base(own: Model, control: Control, topic_id: str) -> Base:
    """A published model gets `own`'s analyser, and `Model.check` tells whether that suits it."""
    model, starts = own, Marks(topic_id)
    if published := control.published:
        bundle = unpack(control.attachment(PUBLISHED), _Bundle)
        model = Model(bundle.card, own.analyser, bundle.matrix, bundle.knowledge)
        starts = published.starts.within(topic_id)
    return Base.of(model, starts)
