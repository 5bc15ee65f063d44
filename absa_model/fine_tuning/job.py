"""Fine-tunes an encoder on a user's examples and trains a model on top of it."""

import dataclasses
import random
import shutil
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import torch
import transformers
from joblib import cpu_count
from msgspec.structs import replace

from absa_model import shipped
from absa_model.analyser import Analyser
from absa_model.example import Example
from absa_model.fine_tuning.lesson import Lesson, Mark
from absa_model.fine_tuning.network import Network, export
from absa_model.fine_tuning.splitting import split
from absa_model.fine_tuning.teaching import teach
from absa_model.mentions import POLARITIES
from absa_model.presets import PRESETS
from absa_model.progress import Progress
from absa_model.tagger import Tagger
from absa_model.training import require_trainable, train

_BATCH_WORDS = 260
_STEPS = 1000  # About; a small set is shown more often than a large one.
_GENERAL_DIMENSIONS = 64
# Only the few examples that the encoder never saw can calibrate it, and they are easily overfitted.
_SETTINGS = replace(PRESETS["accurate"], least_penalty=20.0)


def run(
    examples: list[Example],
    base: str,
    name: str,
    progress: Progress | None,
    pipeline: str | Path | None,
    epochs: int | None,
    seed: int,
) -> Tagger:
    require_trainable(examples)
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    torch.set_num_threads(min(torch.get_num_threads(), cpu_count()))
    torch.manual_seed(seed)
    concepts = sorted({category for example in examples for category in example.categories})
    network = Network(base, concepts, _GENERAL_DIMENSIONS)

    random.Random(seed).shuffle(examples)
    held = max(len(examples) // 12, min(len(examples) // 4, 100))
    analyser = Analyser(_SETTINGS, pipeline or shipped.PIPELINE, shipped.ENCODER)
    lessons = list(_lessons(analyser, examples[held:], concepts))
    words = sum(lesson.size for lesson in lessons)
    teach(
        network,
        lessons,
        epochs=epochs or min(10, max(2, round(_STEPS * _BATCH_WORDS / max(words, 1)))),
        rate=0.03 / network.body.config.hidden_size,  # Narrow models need larger steps.
        batch_words=_BATCH_WORDS,
        seed=seed,
        progress=partial(progress, "Fine-tuning the encoder") if progress else None,
    )

    folder = Path(tempfile.mkdtemp(prefix="absa-encoder-"))
    remove = weakref.finalize(network, shutil.rmtree, folder, ignore_errors=True)
    taught_terms = any(example.terms for example in examples)
    network.pieces.layout = dataclasses.replace(network.pieces.layout, taught_terms=taught_terms)
    export(network, network.pieces, folder)
    tagger = train(
        examples[held:],
        settings=_SETTINGS,
        name=name,
        progress=progress,
        pipeline=pipeline,
        encoder=folder,
        calibrate_on=examples[:held],
    )
    # Saving copies the folder, so it must last as long as the model does.
    remove.detach()
    weakref.finalize(tagger.model.analyser, shutil.rmtree, folder, ignore_errors=True)
    card = tagger.model.card
    tagger.model.card = replace(card, data=f"{card.data}; encoder fine-tuned from {base}")
    return tagger


def _lessons(analyser: Analyser, examples: Sequence[Example], concepts: list[str]) -> Iterator[Lesson]:
    """The shipped encoder supplies the terms, opinion words or polarity that the examples lack."""
    no_polarity = not any(polarity for example in examples for polarity in example.categories.values())
    for example, words in zip(examples, split(analyser, (example.text for example in examples)), strict=True):
        if not words.sentences:
            continue
        present = list(example.categories)
        terms: list[Mark] = []
        opinions: list[Mark] = []
        for offset, mention in words.mentions:
            polarity = POLARITIES[mention.leaning.index(max(mention.leaning))]
            if mention.term:
                terms.append(Mark(offset + mention.term[0], offset + mention.term[1], polarity, []))
            side = polarity if no_polarity else None
            opinions += [Mark(offset + start, offset + end, side, []) for start, end in mention.opinions]
        if example.terms is not None:
            terms = [
                mark
                for one in example.terms
                for mark in words.mark(one.start, one.end, one.polarity, present)
            ]
        absent = [concept for concept in concepts if concept not in present]
        yield Lesson(words.sentences, dict(example.categories), absent, terms, opinions)
