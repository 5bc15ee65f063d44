"""The reference pages say what the code does."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from absa_model import Tagger
from absa_model.files import parse_example
from streamer.events import ReviewDecoder, decode_labelled, encode
from streamer.records import Record
from streamer.reference import pages
from streamer.settings import Settings
from streamer.tagger import label

ROOT = Path(__file__).parents[2]
EVENTS = (ROOT / "docs/events.md").read_text()
REVIEW, LABELLED, EXAMPLE = re.findall(r"```json\n(.*?)```", EVENTS, re.DOTALL)


def validate(event):
    jsonschema.validate(event, json.loads((ROOT / "docs/labelled-event.schema.json").read_text()))


@pytest.mark.parametrize("name", pages())
def test_the_page_is_current(name):
    assert (ROOT / "docs" / name).read_text() == pages()[name], "Run: python -m streamer.reference docs"


def test_real_events_follow_the_schema():
    texts = ["", "We waited an hour.", "Das Essen war wirklich sehr gut und die Bedienung war freundlich."]
    values = [REVIEW.encode(), *(encode({"text": text}) for text in texts)]
    records = [Record("reviews", 0, 0, 0, None, value) for value in values]
    events = label(records, ReviewDecoder(Settings()), Tagger.load("restaurants-fast"))
    assert {event.status for event in events} == {"ok", "empty", "unsupported_language"}
    for event in events:
        validate(json.loads(encode(event)))
        assert json.loads(encode(event)).keys() == json.loads(LABELLED).keys()


def test_the_examples_on_the_events_page_are_valid():
    validate(json.loads(LABELLED))
    with pytest.raises(jsonschema.ValidationError):
        validate(json.loads(LABELLED.replace("positive", "glad")))
    for example in (LABELLED, EXAMPLE):
        assert list(parse_example(json.loads(example)).categories) == ["food", "service"]


def test_every_dead_letter_reason_is_explained():
    source = "".join(path.read_text() for path in (ROOT / "streamer").rglob("*.py"))
    reasons = set(re.findall(r'BadRecord\(\s*"(\w+)"', source))
    assert len(reasons) > 10
    assert {reason for reason in reasons if f"`{reason}`" not in EVENTS} == set()


def test_a_stored_event_of_format_1_still_opens():
    stored = (Path(__file__).with_name("formats") / "labelled-event-1.json").read_bytes()
    event = decode_labelled(stored)
    assert json.loads(encode(event)) == json.loads(stored)
    assert [event.text[each.term.start : each.term.end] for each in event.aspects] == ["pasta", "waiter"]
