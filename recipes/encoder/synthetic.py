"""Composes model-labelled restaurant sentences from `phrases.toml`."""

import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from recipes.domains import CATEGORIES

_PHRASES = tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
_OPPOSITE = {"positive": "negative", "negative": "positive"}


@dataclass
class Part:
    """A stretch of a sentence, with brackets around its terms and braces around its opinions."""

    text: str
    category: str | None = None
    polarity: str | None = None


def compose(count: int, seed: int) -> Iterator[list[Part]]:
    rng = random.Random(seed)
    for _ in range(count):
        if rng.random() < 0.04:
            yield [Part(choose(pick(_PHRASES["nothing"], rng), rng) + rng.choice([".", ""]))]
            continue
        categories = rng.sample(CATEGORIES["restaurants"], rng.choice([1, 1, 1, 2, 2, 3]))
        style = rng.choice(["words", "words", ", ", " "])
        parts: list[Part] = []
        for category in categories:
            part = _statement(category, rng)
            if parts:
                agreed = part.polarity == parts[-1].polarity
                joints = (
                    [" and ", ", and ", ", "] if agreed else [" but ", ", but ", ", although ", "; however "]
                )
                parts.append(Part(rng.choice(joints) if style == "words" else style))
            parts.append(part)
        yield [*parts, Part(rng.choice([".", ".", "!", ""]))]


def remarks(rng: random.Random) -> Iterator[Part]:
    """Endless opinions, each before its term or plain enough to need none: "Rude", "Good pizza"."""
    while True:
        category, polarity = rng.choice(CATEGORIES["restaurants"]), rng.choice(list(_OPPOSITE))
        own = _PHRASES[category]
        if own["terms"]:
            with_term = f"{pick(_PHRASES['any'][polarity], rng)} {pick(own['terms'], rng)}"
            yield Part(rng.choice([with_term, pick(own[polarity], rng)]), category, polarity)


def _statement(category: str, rng: random.Random) -> Part:
    own, shared = _PHRASES[category], _PHRASES["any"]
    polarity = rng.choices(["positive", "negative", "neutral"], [10, 10, 2])[0]
    says = f"says_{polarity}"
    kind = rng.random()
    if says in own and (kind < 0.4 or not own["terms"]):
        text = pick(own[says], rng)
    elif polarity == "neutral":
        text = f"(the|) [TERM] (was|is|:) {{{pick(shared['neutral'], rng)}}}"
    else:
        text = pick(shared[says] if kind > 0.87 else shared["frames"], rng)

    def fill(match: re.Match[str]) -> str:
        if match.group() == "TERM":
            return pick(own["terms"], rng)
        side = polarity if match.group() == "SAME" else _OPPOSITE[polarity]
        return pick(rng.choice([own, shared])[side], rng)

    if category == "food" and "[TERM] (was" in text and rng.random() < 0.25:
        text = text.replace("[TERM]", "[TERM] and [TERM]")
    return Part(re.sub("TERM|SAME|OTHER", fill, choose(text, rng)), category, polarity)


def pick(options: str, rng: random.Random) -> str:
    return rng.choice(options.split(";")).strip()


def choose(text: str, rng: random.Random) -> str:
    while "(" in text:
        text = re.sub(r"\(([^()]*)\)", lambda match: rng.choice(match.group(1).split("|")), text)
    return " ".join(text.split())
