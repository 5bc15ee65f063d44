"""Step 1: turns the licensed sets into lessons, split into the words that tagging will meet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import click

from absa_model import shipped
from absa_model.analyser import Analyser
from absa_model.fine_tuning.lesson import Lesson
from absa_model.fine_tuning.splitting import split
from absa_model.labelling import sum_up
from absa_model.presets import PRESETS
from recipes import corpora
from recipes.alignment import align
from recipes.domains import CATEGORIES, roast_category
from recipes.encoder.synthetic import compose
from recipes.encoder.workbench import write_lessons

_NAMED = ["food", "service", "price", "ambience"]
_MAMS = {"food": "food", "staff": "service", "service": "service", "price": "price", "ambience": "ambience"}
# What a vague MAMS label may stand for, and so must not be taken as absent.
_MAMS_VAGUE = {"menu": ["food"], "place": ["ambience"], "miscellaneous": ["food", "service"]}
_SYNTHETIC = 9000


@dataclass
class Draft:
    """A lesson whose marks still count characters."""

    source: str
    text: str
    polarities: dict[str, list[str]] = field(default_factory=dict)
    known: list[str] = field(default_factory=list)  # Absent unless they have a polarity.
    terms: list[tuple] | None = None
    opinions: list[tuple] | None = None


def roast_drafts(data: Path, part: str) -> Iterator[Draft]:
    for domain in corpora.ROAST_DOMAINS:
        for review in corpora.roast(data, domain, part):
            for sentence in align(review):
                draft = Draft(domain, sentence.text, known=CATEGORIES[domain], opinions=[])
                terms: dict[tuple[int, int], list[tuple[str, str]]] = {}
                for label in sentence.labels:
                    category, polarity = roast_category(domain, label.quad), label.quad.polarity
                    draft.polarities.setdefault(category, []).append(polarity)
                    if label.target:
                        terms.setdefault(label.target, []).append((category, polarity))
                    if label.opinion:
                        draft.opinions.append((*label.opinion, polarity, []))
                draft.terms = [
                    (*place, sum_up(polarity for _, polarity in own), [category for category, _ in own])
                    for place, own in terms.items()
                ]
                yield draft


def cebab_drafts(data: Path, part: str) -> Iterator[Draft]:
    fields = {"food": ["food"], "service": ["service"], "ambience": ["ambiance", "noise"]}
    for row in corpora.cebab(data, part):
        draft = Draft("cebab" if row["is_original"] else "cebab-edit", row["description"])
        for category, names in fields.items():
            votes = [row[f"{name}_aspect_majority"].lower() for name in names]
            if sides := [vote for vote in votes if vote in ("positive", "negative")]:
                draft.polarities[category] = sides
            elif set(votes) == {"unknown"}:
                draft.known.append(category)
        if not re.search(
            r"(?i)pric|cost|expens|cheap|\$|money|valu|worth|pa(y|id)|charg|bill|deal|afford", draft.text
        ):
            draft.known.append("price")
        yield draft


def mams_drafts(data: Path, part: str) -> Iterator[Draft]:
    drafts: dict[str, Draft] = {}
    for sentence in corpora.mams(data, "categories", part):
        draft = Draft("mams", sentence.findtext("text"), known=_NAMED.copy())
        for label in sentence.iter("aspectCategory"):
            name, polarity = label.get("category"), label.get("polarity")
            if name in _MAMS or (name == "menu" and polarity != "neutral"):
                draft.polarities.setdefault(_MAMS.get(name, "food"), []).append(polarity)
            elif polarity != "neutral" or name == "menu":
                draft.known = [one for one in draft.known if one not in _MAMS_VAGUE[name]]
        drafts[corpora.fingerprint(draft.text)] = draft
    for sentence in corpora.mams(data, "terms", part):
        text = sentence.findtext("text")
        draft = drafts.setdefault(corpora.fingerprint(text), Draft("mams", text))
        draft.text = text
        # A neutral term, such as "table" in "we sat at a table", need not belong to any category.
        draft.terms = [
            (
                int(term.get("from")),
                int(term.get("to")),
                side,
                list(draft.polarities) if side != "neutral" else [],
            )
            for term in sentence.iter("aspectTerm")
            for side in [term.get("polarity")]
        ]
    return iter(drafts.values())


def synthetic_drafts(count: int, seed: int) -> Iterator[Draft]:
    for parts in compose(count, seed):
        draft = Draft("synthetic", "", known=CATEGORIES["restaurants"], terms=[], opinions=[])
        for part in parts:
            if part.category:
                draft.polarities[part.category] = [part.polarity]
            for piece in re.split(r"(\[.*?\]|\{.*?\})", part.text):
                start = len(draft.text)
                draft.text += piece.strip("[]{}")
                if piece.startswith(("[", "{")):
                    marks = draft.terms if piece[0] == "[" else draft.opinions
                    marks.append((start, len(draft.text), part.polarity, [part.category]))
        yield draft


def finish(analyser: Analyser, drafts: list[Draft]) -> Iterator[tuple[str, str, Lesson]]:
    for draft, words in zip(drafts, split(analyser, (draft.text for draft in drafts)), strict=True):
        terms, opinions = (
            None if marks is None else [mark for one in marks for mark in words.mark(*one)]
            for marks in (draft.terms, draft.opinions)
        )
        present = {category: sum_up(sides) for category, sides in draft.polarities.items()}
        absent = [category for category in draft.known if category not in present]
        if words.sentences:
            weight = 0.6 if draft.source == "mams" else 1.0
            yield draft.source, draft.text, Lesson(words.sentences, present, absent, terms, opinions, weight)


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("work", type=Path)
def main(data: Path, work: Path) -> None:
    analyser = Analyser(PRESETS["fast"], shipped.PIPELINE, shipped.ENCODER)
    work.mkdir(parents=True, exist_ok=True)
    for part in ("train", "dev"):
        drafts = [*roast_drafts(data, part), *cebab_drafts(data, part), *mams_drafts(data, part)]
        if part == "train":
            drafts += synthetic_drafts(_SYNTHETIC, seed=0)
        write_lessons(work, part, finish(analyser, drafts))


if __name__ == "__main__":
    main()
