"""The window and what is counted from it. No servers are needed."""

from collections import Counter
from datetime import date, datetime
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from absa_model.labels import Aspect, Extent, Span
from streamer.dashboard import corrections
from streamer.dashboard.feed import feed
from streamer.dashboard.highlights import runs
from streamer.dashboard.rises import find_rise
from streamer.dashboard.selection import MOST_SHOWN, Selection
from streamer.dashboard.summary import products, summarise
from streamer.dashboard.timeline import MOST_BARS, moment, timeline_of
from streamer.dashboard.window import POLARITIES, Window
from streamer.events import encode
from streamer.records import Record
from tests.labelled import (
    ARRIVED,
    COLD_SOUP,
    GREAT_PASTA,
    RUDE_WAITER,
    START,
    a_month_with_trouble,
    event,
    record,
    tombstone,
)

QUICK = settings(derandomize=True, deadline=None, max_examples=80)


def holding(events, most=1000):
    window = Window(most)
    window.take_events(map(record, events))
    return window


def summary(window, now=0, **filters):
    selection = Selection(**filters)
    return summarise(window, selection, selection.scope(window, now))


def cards(window, **filters):
    selection = Selection(shown=MOST_SHOWN, **filters)
    return feed(window, selection, selection.scope(window, 0)).cards


def listed(window, **filters):
    return [card.event.id for card in cards(window, **filters)]


def test_a_nested_product_is_found_by_the_end_of_its_path():
    nested = replace(event(1, COLD_SOUP), meta={"payload.after.product": "p7", "byproduct": "no"})
    assert products(holding([nested])) == ["p7"]


def test_general_complaints_do_not_lead():
    general = ("miscellaneous", *COLD_SOUP[1:])
    window = holding([event(1, general), event(2, general), event(3, RUDE_WAITER)])
    assert [trend.category for trend in summary(window).trends] == ["service", "miscellaneous"]


def feedback(about, categories):
    value = encode({"id": about.id, "text": about.text, "categories": categories})
    return Record("feedback", 0, 0, ARRIVED, about.id.encode(), value)


def test_it_says_what_went_wrong_since_when_and_where():
    found = summary(holding(a_month_with_trouble()))
    (finding,) = found.findings
    assert (finding.category, finding.product, finding.product_share) == ("service", "Quay", 1)
    assert found.timeline.label(finding.rise.bar) == "22 Mar 2026"
    assert (finding.rise.before, finding.rise.after) == (0, 0.4)
    assert found.complaints == [("waiter", "rude", 40), ("soup", "cold", 30)]
    assert (found.reviews, found.unhappy) == (300, 70)


@pytest.mark.parametrize(("taught_on", "risen"), [(20, []), (5, ["delivery"])])
def test_a_new_category_is_no_rise_unless_its_complaints_began_after_it_was_taught(taught_on, risen):
    window, late = Window(1000), ("delivery", "negative", "parcel", "late")
    for day, number in product(range(30), range(10)):
        one = event(f"{day}-{number}", late if day >= 20 and number % 2 else GREAT_PASTA, day=day)
        model = replace(one.model, version="taught" if day >= taught_on else "base")
        window.take_events([record(replace(one, model=model), arrived=ARRIVED + day)])
    window.take_feedback([feedback(event("0-0", GREAT_PASTA), ["delivery"])])
    assert [finding.category for finding in summary(window).findings] == risen


def test_steady_complaints_are_no_rise_however_busy_the_days():
    chance = np.random.default_rng(1)
    for _ in range(300):
        reviews = chance.integers(0, 400, 60)
        assert find_rise(chance.binomial(reviews, 0.05), reviews) is None


def test_a_fall_is_no_rise():
    assert find_rise(np.array([50] * 10 + [5] * 10), np.full(20, 100)) is None


def test_filters_combine():
    window = holding(a_month_with_trouble())
    day = {"period": "dates", "since": date(2026, 3, 22), "until": date(2026, 3, 22)}
    assert listed(window, category="service", polarity="negative", **day) == ["20-9", "20-7", "20-5", "20-3"]
    assert listed(window, category="service", polarity="negative", product="Hill") == []
    assert listed(window, category="no such thing") == []
    assert summary(window, now=START.timestamp() + 29.5 * 86400, period="week").reviews == 70
    assert summary(window, product="Nowhere") is None
    assert products(window) == ["Hill", "Quay"]


mentions = st.tuples(
    st.sampled_from(["food", "service", None]),
    st.sampled_from(POLARITIES),
    st.sampled_from(["soup", "Soup", "waiter"]),
    st.sampled_from(["cold", "fine"]),
)
keys = st.sampled_from([b"a", b"b", b"c"])
reviews = st.tuples(st.integers(0, 5), st.lists(mentions, max_size=4), st.integers(0, 40))
batches = st.lists(st.lists(st.tuples(keys, st.none() | reviews | reviews), max_size=8), max_size=5)


@QUICK
@given(batches, st.sampled_from(["", "food"]))
def test_each_figure_equals_a_plain_count_and_the_list_behind_it(batches, category):
    window, alive = Window(20), {}  # Never too full, but swept of what was replaced.
    for batch in batches:
        records = []
        for key, review in batch:
            if review is None:
                alive = {name: each for name, each in alive.items() if name[0] != key}
                records.append(tombstone(key))
            else:
                alive[key, review[0]] = event(review[0], *review[1], day=review[2])
                records.append(record(alive[key, review[0]], key))
        window.take_events(records)

    assert sorted(encode(card.event) for card in cards(window)) == sorted(map(encode, alive.values()))
    if not (found := summary(window, category=category)):
        return
    plain = Counter(
        (c.name, c.polarity) for e in alive.values() for c in e.categories if category in ("", c.name)
    )
    assert +Counter({(t.category, p): n for t in found.trends for p, n in t.totals.items()}) == plain
    for trend in found.trends:
        for polarity, bars in trend.bars.items():
            assert sum(bars) == trend.totals[polarity]
            for bar in np.flatnonzero(bars):
                start, end = found.timeline.edges[bar : bar + 2]
                assert (
                    len(listed(window, about=trend.category, feeling=polarity, start=start, end=end))
                    == bars[bar]
                )
    for term, opinion, count in found.complaints:
        assert len(listed(window, category=category, term=term, opinion=opinion, feeling="negative")) == count


def test_a_tombstone_removes_every_review_under_its_key_and_no_other():
    window = Window(10)
    window.take_events([record(event(1, COLD_SOUP), b"ann"), record(event(2, COLD_SOUP), b"ann")])
    window.take_events([record(event(3, COLD_SOUP), b"bob"), record(event("keyless", COLD_SOUP))])
    window.take_events([tombstone(b"ann"), tombstone(b"keyless"), tombstone(b"3"), tombstone(None)])
    assert listed(window) == ["3"]
    assert summary(window).complaints == [("soup", "cold", 1)]


def test_a_full_window_keeps_the_newest_whatever_the_order_of_arrival():
    window = Window(50)
    days = np.random.default_rng(2).permutation(250).tolist()
    for at in range(0, 250, 10):
        window.take_events(record(event(day, COLD_SOUP, day=day)) for day in days[at : at + 10])
        assert max(len(window.reviews), len(window.verdicts), len(window.mentions)) <= 51
    assert listed(window)[:50] == [str(day) for day in range(249, 199, -1)]
    assert window.partial
    assert window.archive.with_key(b"0") == []


def test_fewer_reviews_are_kept_when_they_are_long():
    window = holding((event(n, *[COLD_SOUP] * 3000, day=n) for n in range(10)), most=50)
    assert 0 < len(listed(window)) < 8
    assert listed(window)[0] == "9"


def test_foreign_records_are_counted_and_passed_over():
    window = Window(10)
    values = [b"", b"\xff", b"{}", encode(event(1, COLD_SOUP)).replace(b'"schema":1', b'"schema":2')]
    window.take_events(
        [*(replace(tombstone(None), value=each) for each in values), record(event(2, COLD_SOUP))]
    )
    assert (window.unreadable, listed(window)) == (4, ["2"])


def test_stray_dates_do_not_flatten_the_chart():
    strays = [replace(event(year, COLD_SOUP), time=datetime(year, 1, 1)) for year in (1, 9999)]
    found = summary(holding([*a_month_with_trouble(), *strays]))
    assert (found.timeline.step.name, found.off_chart, found.last) == ("day", 2, ARRIVED)


@QUICK
@given(st.lists(st.integers(-(10**13), 10**13) | st.integers(0, 10**9), min_size=1, max_size=20))
def test_bars_are_few_and_cover_every_time(times):
    timeline = timeline_of(np.array(times))
    assert len(timeline.edges) <= MOST_BARS + 1
    assert timeline.edges[0] <= min(times) <= max(times) < timeline.edges[-1]
    assert all(timeline.label(bar) for bar in range(len(timeline.edges) - 1))


def test_weeks_start_on_monday():
    timeline = timeline_of(ARRIVED - np.arange(300) * 86_400_000)
    assert {moment(edge).strftime("%a %H:%M") for edge in timeline.edges} == {"Mon 00:00"}


@pytest.mark.parametrize("feedback_first", [True, False])
def test_a_correction_changes_the_figures_until_it_is_withdrawn(feedback_first):
    wrong, window = event(1, COLD_SOUP, RUDE_WAITER), Window(10)
    steps = [
        lambda: window.take_events([record(wrong)]),
        lambda: window.take_feedback([feedback(wrong, [{"name": "food", "polarity": "positive"}, "price"])]),
    ]
    for step in reversed(steps) if feedback_first else steps:
        step()
    assert {t.category: +Counter(t.totals) for t in summary(window).trends} == {
        "food": {"positive": 1},
        "price": {"neutral": 1},
    }
    assert summary(window).praise == [("soup", "cold", 1)]
    window.take_feedback([tombstone(b"1")])
    assert [card.event for card in cards(window, category="service")] == [wrong]
    assert summary(window).praise == []


def test_feedback_on_another_text_or_of_no_use_changes_nothing():
    window = holding([review := event(1, COLD_SOUP)])
    window.take_feedback([feedback(event(1, GREAT_PASTA), []), feedback(review, [{"name": ""}])])
    assert listed(window, category="food") == ["1"]


def test_corrections_are_bounded(monkeypatch):
    monkeypatch.setattr(corrections, "MOST_CORRECTIONS", 2)
    events = [event(n, COLD_SOUP) for n in range(3)]
    window = holding(events)
    window.take_feedback(feedback(each, []) for each in events)
    assert listed(window, category="food") == ["0"]


def test_a_long_review_is_cut_to_the_mention_that_was_clicked():
    window = holding([long := event(1, *[GREAT_PASTA] * 100, RUDE_WAITER, *[GREAT_PASTA] * 100)])
    (card,) = cards(window, about="service")
    assert "".join(run.text for run in card.runs).startswith("The waiter was rude.")
    (whole,) = cards(window, review=card.handle)
    assert "".join(run.text for run in whole.runs) == long.text


spans = st.builds(Span, st.just(""), st.integers(-5, 30), st.integers(-5, 30))


@QUICK
@given(st.text(max_size=25), st.lists(st.tuples(spans, spans), max_size=4))
def test_highlights_keep_the_text_whatever_the_spans(text, pairs):
    aspects = [Aspect("food", "negative", 1, Extent(0, 0), term, [opinion]) for term, opinion in pairs]
    assert "".join(run.text for run in runs(text, aspects, 0, len(text))) == text
