"""Model-labelled reviews of a few words, such as "Superb": common in streams, rare in the public sets."""

import random
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from absa_model import Example
from recipes import corpora
from recipes.domains import roast_category
from recipes.encoder.synthetic import choose, pick, remarks

_SUBJECTS = {
    "restaurants": "place; restaurant; experience",
    "hotels": "hotel; stay; place; experience",
    "phones": "phone; mobile; product; device; purchase; experience",
    "courses": "course; class; experience",
}
_WORDS = {
    "positive": """good; good; nice; nice; great; excellent; awesome; amazing; superb; super; best; perfect;
        fantastic; wonderful; brilliant; outstanding; lovely; fabulous; fine""",
    "negative": """bad; bad; poor; worst; terrible; horrible; awful; useless; pathetic; disappointing;
        dreadful; rubbish; waste; hopeless""",
    "neutral": "ok; okay; average; just ok; so-so; alright",
}
_FRAMES = """WORD; WORD; (very|really|simply) WORD; (a|very|overall|) WORD SUBJECT; WORD one;
    (it is|it's|it was|overall) WORD; (this|the) SUBJECT (is|was) (very||) WORD"""
_SAYINGS = {
    "positive": """(I|) (love|loved|like|liked) (it|this SUBJECT); (I am|very|fully|) (happy|satisfied);
        (highly|) recommended; go for it; not bad; no complaints; five stars; wow""",
    "negative": """(I|) (hate|hated|do not like|regret) (it|this SUBJECT);
        not (good|happy|satisfied|recommended); (I am|very|) (disappointed|unhappy); never again;
        avoid (it|this SUBJECT); (a|) waste of time""",
}
_NOTHING = """
    (yesterday|today|last week|first time|day one|update|edit|note|hello|hi all|details below|my review);
    (after|for|since) (two|three|ten) (days|weeks|months); (in|since) (january|march|july|october)"""
_VERDICTS, _REMARKS, _ASIDES = 500, 300, 40


def short_reviews(data: Path, domain: str) -> list[Example]:
    """Verdicts alone would teach that whatever is short is one, so remarks and asides go with them."""
    rng = random.Random(0)
    asides = (Example(choose(pick(_NOTHING, rng), rng).capitalize(), {}) for _ in count())
    return [
        *_distinct(_verdicts(domain, rng), _VERDICTS),
        *_distinct(_remarks(data, domain, rng), _REMARKS),
        *_distinct(asides, _ASIDES),
    ]


def _verdicts(domain: str, rng: random.Random) -> Iterator[Example]:
    while True:
        polarity = rng.choices(list(_WORDS), [5, 5, 1])[0]
        frames = _SAYINGS[polarity] if polarity in _SAYINGS and rng.random() < 0.25 else _FRAMES
        text = choose(pick(frames, rng), rng).replace("SUBJECT", pick(_SUBJECTS[domain], rng))
        text = text.replace("WORD", pick(_WORDS[polarity], rng)).capitalize() + rng.choice(["", "", ".", "!"])
        yield Example(text, {"miscellaneous": polarity})


def _remarks(data: Path, domain: str, rng: random.Random) -> Iterable[Example]:
    if domain == "restaurants":
        return (Example(one.text.capitalize(), {one.category: one.polarity}) for one in remarks(rng))
    found = list(_roast_remarks(data, domain))
    rng.shuffle(found)
    return found


def _roast_remarks(data: Path, domain: str) -> Iterator[Example]:
    """The opinion and the target of a training label, on their own: "Poor battery"."""
    for review in corpora.roast(data, domain, "train"):
        for quad in review.quads:
            text, category = f"{quad.opinion} {quad.target}".strip(), roast_category(domain, quad)
            telling = quad.target or text.lower() not in " ".join(_WORDS.values())
            if quad.opinion and telling and len(text.split()) <= 3 and category != "miscellaneous":
                yield Example(text.capitalize(), {category: quad.polarity})


def _distinct(examples: Iterable[Example], most: int) -> list[Example]:
    found: dict[str, Example] = {}
    for example in examples:
        found[example.text] = example
        if len(found) == most:
            break
    return list(found.values())
