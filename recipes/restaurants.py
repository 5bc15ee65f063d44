"""Restaurant sentences under one list of categories, which no single public set has.

CEBaB labels whole texts and has no price; MAMS has vague categories. The shipped encoder places each
known label in its sentence and supplies the unknown ones, so the result is model-labelled.
"""

import random
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np

from absa_model import Example, shipped
from absa_model.analyser import Analyser, Review, batches
from absa_model.labels import sum_up
from absa_model.mentions import strongest
from absa_model.presets import PRESETS
from absa_model.wordpieces import MEANING, POLARITY
from recipes import corpora
from recipes.domains import CATEGORIES, CONCEPTS
from recipes.encoder.lessons import (
    Draft,
    cebab_drafts,
    general_drafts,
    mams_drafts,
    roast_drafts,
    synthetic_drafts,
)

_KIND_OF_PLACE = re.compile("(pizza|sushi|burger) (place|restaurant|spot|joint)")
_NAMES = CATEGORIES["restaurants"]
_COLUMNS = [MEANING.start + CONCEPTS.index(name) for name in _NAMES]


def restaurant_examples(data: Path, split: str) -> list[Example]:
    # Edits of one original are so alike that, left in, each would vouch for the others in calibration.
    rows = zip(corpora.cebab(data, split), cebab_drafts(data, split), strict=True)
    rng = random.Random(0)
    families = ([draft for _, draft in own] for _, own in groupby(rows, lambda row: row[0]["original_id"]))
    drafts = [draft for own in families for draft in (own if split == "train" else [rng.choice(own)])]
    drafts += mams_drafts(data, split)
    # Counts cannot tell "a pizza place" from "the pizza" as the encoder can, and would unlearn the dish.
    general = general_drafts(list(roast_drafts(data, split)))
    drafts += [draft for draft in general if not _KIND_OF_PLACE.search(draft.text)]
    if split == "train":
        drafts += [draft for draft in synthetic_drafts(4000, seed=1) if not _KIND_OF_PLACE.search(draft.text)]
    analyser = Analyser(PRESETS["accurate"], shipped.PIPELINE, shipped.ENCODER)
    examples = {
        corpora.fingerprint(example.text): example
        for batch in batches(drafts, lambda draft: draft.text)
        for draft, review in zip(batch, analyser.analyse([draft.text for draft in batch]), strict=True)
        for example in _sentences(draft, review)
    }
    return list(examples.values())


def _sentences(draft: Draft, review: Review) -> Iterator[Example]:
    chances = np.array([sentence.encoding[:, _COLUMNS].max(axis=0) for sentence in review.sentences])
    for at, (sentence, (_, text)) in enumerate(zip(review.sentences, review.clean.sentences(), strict=False)):
        categories = {}
        for column, name in enumerate(_NAMES):
            known = name in draft.polarities
            best = known and at == chances[:, column].argmax()
            if best or (chances[at, column] > 0.5 and (known or name not in draft.known)):
                shown = sentence.encoding[:, _COLUMNS[column]] ** 2
                read = strongest([tuple(shown @ sentence.encoding[:, POLARITY])])
                categories[name] = (
                    sum_up(sides)
                    if (sides := draft.polarities.get(name)) and len(review.sentences) == 1
                    else read
                )
        yield Example(text, categories)


def restaurant_test(data: Path, split: str) -> list[Example]:
    """The CEBaB texts whose food, service and ambience its authors all labelled."""
    return [
        Example(
            draft.text, {name: sum_up(sides) for name, sides in draft.polarities.items() if name != "price"}
        )
        for draft in cebab_drafts(data, split)
        if {"food", "service", "ambience"} <= {*draft.known, *draft.polarities}
    ]
