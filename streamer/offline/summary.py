"""What a whole file says: each category's polarities, and its commonest complaints."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import click

from absa_model.labels import is_catch_all
from streamer.cli.terminal import print_table
from streamer.events import LabelledEvent

Complaint = tuple[str, str]  # A term and its opinion words.

_POLARITIES = ("negative", "mixed", "neutral", "positive")
_MOST_PHRASES = 20_000
_TERMS_SHOWN = 3


def print_summary(events: Iterable[LabelledEvent]) -> None:
    reviews = unlabelled = 0
    polarities: defaultdict[str, Counter[str]] = defaultdict(Counter)
    complaints: defaultdict[str, Counter[Complaint]] = defaultdict(Counter)
    for event in events:
        reviews += 1
        unlabelled += not event.categories
        for category in event.categories:
            polarities[category.name][category.polarity] += 1
        for name, phrase in _complaints(event):
            complaints[name][phrase] += 1
            if len(complaints[name]) > 2 * _MOST_PHRASES:  # Memory stays flat; only the rarest go.
                complaints[name] = Counter(dict(complaints[name].most_common(_MOST_PHRASES)))
    general = _by_term(sum((own for name, own in complaints.items() if is_catch_all(name)), Counter()))
    ranked = sorted(polarities, key=lambda name: (is_catch_all(name), -polarities[name]["negative"], name))
    rows = []
    for name in ranked:
        counts = polarities[name].total(), *map(polarities[name].__getitem__, _POLARITIES)
        said = _commonest(complaints[name], Counter() if is_catch_all(name) else general)
        rows.append([name, *(f"{count:,}" for count in counts), said])
    print_table(["category", "reviews", *_POLARITIES, "commonest complaints"], rows, numeric=range(1, 6))
    click.echo(f"\nReviews: {reviews:,}, of which {unlabelled:,} got no category.")


def _complaints(event: LabelledEvent) -> list[tuple[str, Complaint]]:
    """One per term of the review."""
    found = {
        (aspect.category, aspect.term.text.lower()): " ".join(span.text for span in aspect.opinions).lower()
        for aspect in event.aspects
        if aspect.polarity == "negative" and aspect.category and aspect.term
    }
    return [(category, (term, opinion)) for (category, term), opinion in found.items()]


def _by_term(complaints: Counter[Complaint]) -> Counter[str]:
    terms: Counter[str] = Counter()
    for (term, _), count in complaints.items():
        terms[term] += count
    return terms


def _commonest(complaints: Counter[Complaint], general: Counter[str]) -> str:
    """The terms with most complaints, each with what is most often said of it.

    One that has more `general` complaints, such as "phone", is the product itself and is left out.
    """
    said: dict[str, str] = {}
    for (term, opinion), count in complaints.most_common():
        if opinion and count > 1:
            said.setdefault(term, f" ({opinion}: {count:,})")
    own = [(term, count) for term, count in _by_term(complaints).most_common() if count >= general[term]]
    return ", ".join(f"{term} {count:,}{said.get(term, '')}" for term, count in own[:_TERMS_SHOWN])
