"""Reads the licensed data sets in their own formats and repairs their known flaws."""

import ast
import json
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

ROAST_DOMAINS = ("hotels", "phones", "courses", "groceries")
SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class Quad:
    """One ROAST label. An empty target or opinion is implicit."""

    target: str
    category: str
    polarity: str
    opinion: str


@dataclass(frozen=True)
class RoastReview:
    text: str
    quads: list[Quad]


def fingerprint(text: str) -> str:
    """What two copies of a text share, whatever their spacing, marks and case."""
    return re.sub(r"[\W_]+", "", text.lower())


def roast(data: Path, domain: str, split: str) -> list[RoastReview]:
    """Whole reviews as people wrote them. Those that are also in the test split are left to it."""
    reviews = _roast_file(data, domain, split)
    if split == "test":
        return reviews
    held = {fingerprint(review.text) for review in _roast_file(data, domain, "test")}
    if split == "train":
        held |= {fingerprint(review.text) for review in _roast_file(data, domain, "dev")}
    return [review for review in reviews if fingerprint(review.text) not in held]


@cache
def _roast_file(data: Path, domain: str, split: str) -> list[RoastReview]:
    reviews = []
    for line in (data / "roast" / f"{domain}-{split}.txt").read_text(encoding="utf-8").splitlines():
        text, labels = line.rsplit("####", 1)
        quads = [
            Quad(_phrase(target), category, polarity.replace("conflict", "mixed"), _phrase(opinion))
            for target, category, polarity, opinion in ast.literal_eval(labels)
        ]
        reviews.append(RoastReview(_untokenise(_restore_initials(text, _word_counts(data))), quads))
    return reviews


def _phrase(label: str) -> str:
    return "" if label == "NULL" else _untokenise(label)


def _untokenise(text: str) -> str:
    text = re.sub(r" ?['’] (s|t|m|d|re|ve|ll)\b", r"'\1", text)
    text = re.sub(r"(?<=\d) ([.,/:]) (?=\d)", r"\1", text)
    text = re.sub(r'" (.*?) "', r'"\1"', text)
    text = re.sub(r"(?<=\w) ([-/]) (?=\w)", r"\1", text)
    text = re.sub(r" ([.,!?;:%)])", r"\1", text)
    return re.sub(r"([($]) ", r"\1", text).strip()


@cache
def _word_counts(data: Path) -> Counter[str]:
    """Count words away from the start of a sentence, where none is damaged."""
    counts: Counter[str] = Counter()
    for domain in ROAST_DOMAINS:
        text = (data / "roast" / f"{domain}-train.txt").read_text(encoding="utf-8")
        counts.update(re.findall(r"(?<=[a-z,] )[a-z]+\b", text))
    return counts


def _restore_initials(text: str, counts: Counter[str]) -> str:
    """Give back the first letter that some sentences have lost ("he bed was small")."""

    def restore(match: re.Match[str]) -> str:
        word = match.group()
        whole = max((letter + word for letter in "abcdefghijklmnopqrstuvwy"), key=counts.__getitem__)
        return whole.capitalize() if counts[whole] > 5 * counts[word] + 2 else word

    return re.sub(r"(?<=[.!?] )[a-z]+\b", restore, text)


def cebab(data: Path, split: str) -> list[dict[str, str]]:
    lines = (data / "cebab" / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def mams(data: Path, task: str, split: str) -> list[ElementTree.Element]:
    """The `categories` or `terms` sentences, less those that a later split or SemEval's test holds."""
    later = SPLITS[SPLITS.index(split) + 1 :]
    files = [_mams_file(data, other, name) for other in ("categories", "terms") for name in later]
    files.append(data / "semeval14" / "restaurants-test.xml")
    held = {fingerprint(text.text or "") for file in files for text in ElementTree.parse(file).iter("text")}
    sentences = ElementTree.parse(_mams_file(data, task, split)).iter("sentence")
    return [sentence for sentence in sentences if fingerprint(sentence.findtext("text", "")) not in held]


def _mams_file(data: Path, task: str, split: str) -> Path:
    return data / "mams" / f"{task}-{split.replace('dev', 'val')}.xml"


def licensed_texts(data: Path, split: str) -> list[str]:
    """Every text of a split that a shipped model may learn from."""
    texts = [row["description"] for row in cebab(data, split)]
    for task in ("categories", "terms"):
        texts += [sentence.findtext("text", "") for sentence in mams(data, task, split)]
    for domain in ROAST_DOMAINS:
        texts += [review.text for review in roast(data, domain, split)]
    return texts
