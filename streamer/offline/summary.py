"""What a whole file says: each category's polarities, and its commonest complaints."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import click

from streamer.cli.terminal import print_table
from streamer.events import LabelledEvent

_POLARITIES = ("negative", "mixed", "neutral", "positive")
_MOST_PHRASES = 5000
_PHRASES_SHOWN = 3


def print_summary(events: Iterable[LabelledEvent]) -> None:
    reviews = unlabelled = 0
    polarities: defaultdict[str, Counter[str]] = defaultdict(Counter)
    complaints: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for event in events:
        reviews += 1
        unlabelled += not event.categories
        for category in event.categories:
            polarities[category.name][category.polarity] += 1
        for name, phrase in _complaints(event):
            complaints[name][phrase] += 1
            if len(complaints[name]) > 2 * _MOST_PHRASES:  # Memory stays flat; the rare ones are never shown.
                complaints[name] = Counter(dict(complaints[name].most_common(_MOST_PHRASES)))
    rows = [
        [
            name,
            *(f"{count:,}" for count in (counts.total(), *(counts[polarity] for polarity in _POLARITIES))),
            ", ".join(
                f"{phrase} ({count})" for phrase, count in complaints[name].most_common(_PHRASES_SHOWN)
            ),
        ]
        for name, counts in sorted(polarities.items(), key=lambda item: (-item[1]["negative"], item[0]))
    ]
    print_table(["category", "reviews", *_POLARITIES, "commonest complaints"], rows, numeric=range(1, 6))
    click.echo(f"\nReviews: {reviews:,}, of which {unlabelled:,} got no category.")


def _complaints(event: LabelledEvent) -> list[tuple[str, str]]:
    found = [
        (aspect.category, f"{aspect.term.text}: {aspect.opinions[0].text}".lower())
        for aspect in event.aspects
        if aspect.polarity == "negative" and aspect.category and aspect.term and aspect.opinions
    ]
    return list(dict.fromkeys(found))
