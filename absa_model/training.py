"""Trains a model from labelled examples: count them, then fit a matrix."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from absa_model import shipped
from absa_model.analyser import Analyser
from absa_model.counts import Counts
from absa_model.errors import DataError
from absa_model.example import Example
from absa_model.fitting import Knowledge, fit
from absa_model.matrix import Matrix
from absa_model.model import Card, Model
from absa_model.observation import Observation, sample
from absa_model.observing import observe
from absa_model.presets import DEFAULT_PRESET, Preset, preset_named
from absa_model.progress import Progress, reported
from absa_model.published.dense import dense_decider
from absa_model.table import Table
from absa_model.tagger import Tagger

MOST_CATEGORIES = 200
MOST_FEATURES = 1_000_000
_CHUNK = 5000


def train(
    examples: Iterable[Example],
    *,
    preset: str = DEFAULT_PRESET,
    settings: Preset | None = None,
    name: str = "custom",
    progress: Progress | None = None,
    pipeline: str | Path | None = None,
    encoder: Path = shipped.ENCODER,
    calibrate_on: Sequence[Example] = (),
    most_features: int = MOST_FEATURES,
) -> Tagger:
    """Train with a frozen spaCy pipeline and encoder. The same examples always give the same model.

    `settings` replace the preset's own.
    `calibrate_on` are further examples that the encoder has not been trained on. Scores are then
    calibrated on them alone, since an encoder is surer of its own examples than it has reason to be.
    """
    settings = settings or preset_named(preset)
    examples = [*examples, *calibrate_on]
    require_trainable(examples)
    analyser = Analyser(settings, pipeline or shipped.PIPELINE, encoder)
    first_sampled = len(examples) - len(calibrate_on) if calibrate_on else 0

    def learn(stage: str, guide: Matrix | None) -> tuple[Knowledge, Matrix]:
        observations = reported(observe(analyser, guide, examples), stage, len(examples), progress)
        counted = _count(islice(observations, first_sampled), most_features)
        sampled = _count(observations, most_features)
        if not sampled.counts.categories:
            raise DataError("No labelled example has any words. Check which field holds the text.")
        knowledge = Knowledge((counted.counts + sampled.counts).prune(most_features), sampled.sample)
        return knowledge, fit(name, analyser.fingerprint, settings, knowledge).matrix

    knowledge, matrix = learn("Learning categories", None)
    if any(polarity for example in examples for polarity in example.categories.values()):
        # Only a matrix can say which words of a text each polarity is about.
        knowledge, matrix = learn("Learning polarity", matrix)
    if settings.dense:
        observed = list(filter(None, observe(analyser, None, examples)))
        matrix = replace(matrix, decider=dense_decider(settings, matrix.categories, observed, progress))
    counts = knowledge.counts
    card = Card(
        name=name,
        preset=preset,
        settings=settings,
        categories={category: counts.examples_of(category) for category in counts.categories},
        data=f"{counts.examples:,} labelled examples",
    )
    return Tagger(Model(card, analyser, matrix, knowledge))


def require_trainable(examples: Sequence[Example]) -> None:
    categories = {name for example in examples for name in example.categories}
    if not categories:
        raise DataError("No example has a category. Check which field holds the labels.")
    if len(categories) > MOST_CATEGORIES:
        raise DataError(
            f"The examples have {len(categories):,} categories; the limit is {MOST_CATEGORIES}. "
            "Check which field holds the labels."
        )


def _count(observations: Iterator[Observation | None], most_features: int) -> Knowledge:
    knowledge = Knowledge()
    real = filter(None, observations)
    while chunk := list(islice(real, _CHUNK)):
        # Only feedback is remembered text by text.
        counts = knowledge.counts + replace(Counts.of(chunk), texts=Table())
        knowledge = Knowledge(
            counts.prune(2 * max(most_features, MOST_FEATURES)), sample([*knowledge.sample, *chunk])
        )
    return knowledge
