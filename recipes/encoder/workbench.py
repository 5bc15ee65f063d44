"""The files that the steps hand to each other. Steps 2 to 4 need PyTorch and want a GPU, but not spaCy."""

import gzip
import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from absa_model.fine_tuning.lesson import Lesson

TEACHER = "FacebookAI/roberta-large"
STUDENT = "sentence-transformers/all-MiniLM-L6-v2"
RESTAURANT_SOURCES = ("cebab", "cebab-edit", "mams", "synthetic")


def write(work: Path, name: str, value: object) -> None:
    (work / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(value).encode(), 4))


def read(work: Path, name: str):
    return json.loads(gzip.decompress((work / f"{name}.json.gz").read_bytes()))


def write_lessons(work: Path, part: str, lessons: Iterable[tuple[str, str, Lesson]]) -> None:
    write(work, part, [(source, text, asdict(lesson)) for source, text, lesson in lessons])


def read_lessons(work: Path, part: str) -> list[tuple[str, str, Lesson]]:
    """Each lesson with its source and its text."""
    return [(source, text, Lesson(**lesson)) for source, text, lesson in read(work, part)]
