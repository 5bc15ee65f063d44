"""The public tasks of the accuracy benchmark, each as examples to train on and examples to score."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from absa_model.example import Example
from absa_model.files import read_examples, read_reviews
from absa_model.unlabelled.category_file import Topic
from recipes.corpora import roast

# Written before any measurement, and not tuned.
SEMEVAL_SEEDS = {
    "food": Topic(["food", "dish", "delicious", "menu", "pizza"]),
    "service": Topic(["service", "staff", "waiter", "rude", "wait"]),
    "price": Topic(["price", "cheap", "expensive", "money", "overpriced"]),
    "ambience": Topic(["ambience", "atmosphere", "decor", "music", "romantic"]),
    "anecdotes/miscellaneous": Topic(["restaurant", "place", "recommend", "friend", "night"], fallback=True),
}


@dataclass(frozen=True)
class Task:
    train: list[Example]
    test: list[Example]

    def for_tuning(self) -> "Task":
        """Leave the test split alone: every fifth training example is scored instead."""
        return Task([one for at, one in enumerate(self.train) if at % 5], self.train[::5])


def semeval(data: Path) -> Task:
    return Task(
        *(read_examples(data / "semeval14" / f"restaurants-{split}.xml") for split in ("train", "test"))
    )


def drugs(data: Path) -> Task:
    """The five commonest conditions, from a review's three texts. Every fourth row is for the test."""
    rows = [row.fields for row in read_reviews(data / "druglib" / "reviews.tsv", "benefitsReview")]
    conditions = [row["condition"].strip().lower() for row in rows]
    commonest = dict(Counter(conditions).most_common(5))
    examples = [
        Example(
            " ".join(row[f"{part}Review"] for part in ("benefits", "sideEffects", "comments")), {name: None}
        )
        for row, name in zip(rows, conditions, strict=True)
        if name in commonest
    ]
    return Task([one for at, one in enumerate(examples) if at % 4], examples[::4])


def roast_entities(data: Path, domain: str) -> Task:
    """Whole reviews, labelled with the first word of each category. Training holds no test review."""

    def examples(split: str) -> list[Example]:
        return [
            Example(review.text, dict.fromkeys(quad.category.split()[0] for quad in review.quads))
            for review in roast(data, domain, split)
        ]

    return Task(examples("train"), examples("test"))
