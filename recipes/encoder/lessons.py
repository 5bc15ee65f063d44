"""Step 1: turns the licensed sets into lessons, split into the words that tagging will meet."""

import json
import random
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path

import click

from absa_model import shipped
from absa_model.analyser import Analyser
from absa_model.fine_tuning.lesson import Lesson
from absa_model.fine_tuning.splitting import split
from absa_model.labels import sum_up
from absa_model.presets import PRESETS
from recipes import corpora
from recipes.alignment import align
from recipes.domains import CATEGORIES, roast_category
from recipes.encoder.synthetic import compose

_NAMED = ["food", "service", "price", "ambience"]
_MAMS = {"food": "food", "staff": "service", "service": "service", "price": "price", "ambience": "ambience"}
# What a vague MAMS label may stand for, and so must not be taken as absent.
_MAMS_VAGUE = {"menu": ["food"], "place": ["ambience"], "miscellaneous": ["food", "service"]}
_SYNTHETIC = 9000
_SURELY_PRICE = re.compile(
    r"(?i)\b(over.?)?pric(e[dsy]?|y|ing)\b|expensive|\bcheap(er|est)?\b|affordabl|"
    r"bargain|\$\d|rip.?off|(good|great|best|poor) value"
)
_PERHAPS_PRICE = re.compile(
    r"(?i)cost|\$|money|valu|worth|\bpa(y|id)|charg|deal|spen[dt]|dollar|buck|wallet|budget"
)
_NOT_GENERAL = re.compile(
    r"(?i)room|bed|staff|servic|breakf|food|pric|clean|decor|view|locat|quiet|nois|learn|teach|lect|student|pool|"
    r"charm|comfort|desk|check|valu|money|\$|night|beach|walk"
)
_VISITS = {None: "eat", "ed": "ate", "ing": "dining"}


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
        foreign = {"hotels": [], "groceries": ["ambience"]}.get(domain, ["food", "ambience"])
        for review in corpora.roast(data, domain, part):
            for sentence in align(review):
                draft = Draft(domain, sentence.text, known=[*CATEGORIES[domain], *foreign], opinions=[])
                terms: dict[tuple[int, int], list[tuple[str, str]]] = {}
                for label in sentence.labels:
                    category, polarity = roast_category(domain, label.quad), label.quad.polarity
                    draft.polarities.setdefault(category, []).append(polarity)
                    if label.target:
                        terms.setdefault(label.target, []).append((category, polarity))
                    if label.opinion:
                        draft.opinions.append((*label.opinion, polarity, []))
                if _SURELY_PRICE.search(draft.text) and "price" in draft.known:
                    draft.polarities.setdefault("price", [])
                draft.terms = [
                    (*place, sum_up(polarity for _, polarity in own), [category for category, _ in own])
                    for place, own in terms.items()
                ]
                yield draft


def _settle_price(draft: Draft) -> None:
    """CEBaB never labels price, and MAMS misses it wherever no noun names it ("too expensive")."""
    draft.known = [name for name in draft.known if name != "price"]
    if _SURELY_PRICE.search(draft.text):
        draft.polarities.setdefault("price", [])
    elif not _PERHAPS_PRICE.search(draft.text):
        draft.known.append("price")


def general_drafts(drafts: list[Draft]) -> Iterator[Draft]:
    """General remarks from other domains, reworded for restaurants, whose sets have few and label none."""
    rng = random.Random(0)
    for draft in drafts:
        general = set(draft.polarities) <= {"miscellaneous"} and draft.source in ("hotels", "courses")
        if general and len(draft.text) < 130 and not _NOT_GENERAL.search(draft.text):
            text, changes = re.subn(r"(?i)\b(hotel|course|class|resort)\b", lambda _: _place(rng), draft.text)
            text = re.sub(r"\bstay(ed|ing)?\b", lambda found: _VISITS[found.group(1)], text)
            if changes or draft.source == "hotels":
                yield Draft("general", text, draft.polarities, CATEGORIES["restaurants"])


def _place(rng: random.Random) -> str:
    kind = (
        rng.choice(["Italian", "sushi", "pizza", "Indian", "Thai", "neighborhood", "French"])
        if rng.random() < 0.2
        else ""
    )
    return f"{kind} {rng.choice(['place', 'place', 'restaurant', 'restaurant', 'spot', 'joint'])}".strip()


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
        _settle_price(draft)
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
        # MAMS counts "we came for dinner" and "he forgot our drinks" as food. They say nothing about it.
        in_passing = "service" in draft.polarities or re.search("dinner|lunch|brunch", draft.text)
        if in_passing and set(draft.polarities.get("food", [])) == {"neutral"}:
            del draft.polarities["food"]
        _settle_price(draft)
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


def finish(analyser: Analyser, drafts: list[Draft]) -> Iterator[tuple[str, Lesson]]:
    for draft, words in zip(drafts, split(analyser, (draft.text for draft in drafts)), strict=True):
        terms, opinions = (
            None if marks is None else [mark for one in marks for mark in words.mark(*one)]
            for marks in (draft.terms, draft.opinions)
        )
        present = {category: sum_up(sides) if sides else None for category, sides in draft.polarities.items()}
        absent = [category for category in draft.known if category not in present]
        if words.sentences:
            weight = 0.6 if draft.source == "mams" else 1.0
            yield draft.source, Lesson(words.sentences, present, absent, terms, opinions, weight)


def read_lessons(work: Path) -> list[tuple[str, Lesson]]:
    """Each lesson with its source."""
    return [(source, Lesson(**lesson)) for source, lesson in json.loads((work / "lessons.json").read_bytes())]


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.argument("work", type=Path)
def main(data: Path, work: Path) -> None:
    analyser = Analyser(PRESETS["fast"], shipped.PIPELINE, shipped.ENCODER)
    work.mkdir(parents=True, exist_ok=True)
    drafts = [*roast_drafts(data, "train"), *cebab_drafts(data, "train"), *mams_drafts(data, "train")]
    drafts += [*general_drafts(drafts), *synthetic_drafts(_SYNTHETIC, seed=0)]
    lessons = [(source, asdict(lesson)) for source, lesson in finish(analyser, drafts)]
    (work / "lessons.json").write_text(json.dumps(lessons))


if __name__ == "__main__":
    main()
