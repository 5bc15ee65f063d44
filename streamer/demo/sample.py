"""The demo's made-up reviews: eight weeks at three branches, one of which runs into trouble."""

import random
import tomllib
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from streamer.events import encode

REVIEWS = 2000
_WEEKS = 8
_BRANCHES = ("Harbour Street", "Old Market", "Station Square")

# For each subject: how often a review mentions it, and how often that is a complaint.
_USUAL = {
    "food": (0.8, 0.15),
    "service": (0.3, 0.2),
    "price": (0.2, 0.4),
    "ambience": (0.25, 0.25),
}
_TROUBLED = _USUAL | {"service": (0.95, 0.9), "parking": (0.3, 0.95)}


def write_sample(path: Path, until: datetime) -> Path:
    path.write_bytes(b"".join(encode(review) + b"\n" for review in sample(until)))
    return path


def sample(until: datetime) -> Iterator[dict[str, Any]]:
    """The same reviews every time, oldest first. Station Square's service fails in the last two weeks."""
    sentences = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text(encoding="utf-8"))
    chance = random.Random(1)
    ages = sorted((chance.uniform(0, _WEEKS) for _ in range(REVIEWS)), reverse=True)
    for number, weeks in enumerate(ages, 1):
        # Unhappy guests write more.
        branch = chance.choices(_BRANCHES, weights=(1, 1, 2 if weeks < 2 else 1))[0]
        subjects = _TROUBLED if branch == _BRANCHES[-1] and weeks < 2 else _USUAL
        text, rating = _review(subjects, sentences, chance)
        time = (until - timedelta(weeks=weeks)).replace(microsecond=0)
        yield {"id": f"sample-{number}", "text": text, "time": time, "product": branch, "rating": rating}


def _review(
    subjects: dict[str, tuple[float, float]], sentences: dict[str, Any], chance: random.Random
) -> tuple[str, int]:
    moods = [
        (subject, "bad" if chance.random() < complaints else "good")
        for subject, (mentions, complaints) in subjects.items()
        if chance.random() < mentions
    ] or [("food", "good")]
    chance.shuffle(moods)
    praise = sum(mood == "good" for _, mood in moods) / len(moods)
    rating = round(min(max(1.3 + 3.4 * praise + chance.gauss(0, 0.4), 1), 5))
    if rating != 3 and chance.random() < 0.3:
        moods.append(("overall", "good" if rating > 3 else "bad"))
    text = " ".join(chance.choice(sentences[subject][mood]) for subject, mood in moods)
    return text.format(dish=chance.choice(sentences["food"]["dishes"])), rating
