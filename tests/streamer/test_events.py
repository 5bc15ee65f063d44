import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from absa_model.labels import Labels
from streamer.dead_letters import dead_letter, read_dead_letter
from streamer.errors import BadRecord
from streamer.events import Model, Review, ReviewDecoder, decode_labelled, encode, labelled_event
from streamer.records import Record
from streamer.settings import Settings

seeded = hypothesis_settings(derandomize=True, deadline=None, max_examples=200)
STAMP = 1_779_724_440_000
WHEN = datetime(2026, 5, 25, 15, 54, tzinfo=UTC)


def decode(value, timestamp=STAMP, **changes):
    value = json.dumps(value).encode() if isinstance(value, dict) else value
    return ReviewDecoder(Settings(**changes)).decode(Record("reviews", 2, 41, timestamp, b"user-9", value))


def test_only_the_text_is_required_and_the_key_is_never_the_id():
    assert decode({"text": "Fine."}) == Review("reviews-2-41", "Fine.", WHEN, {})


def test_only_named_fields_travel_on():
    review = decode({"id": 7, "text": "Fine.", "product": "p7", "rating": 4, "email": "a@example.com"})
    assert (review.id, review.meta) == ("7", {"product": "p7", "rating": 4})


def test_fields_may_be_dotted_paths():
    event = {"payload": {"after": {"body": "Fine.", "pk": "a", "at": STAMP, "shop": {"name": "x"}}}}
    names = {"text_field": "body", "id_field": "pk", "time_field": "at", "meta_fields": "shop.name"}
    review = decode(
        event, timestamp=0, **{setting: f"payload.after.{name}" for setting, name in names.items()}
    )
    assert review == Review("a", "Fine.", WHEN, {"payload.after.shop.name": "x"})


def test_a_byte_order_mark_changes_nothing():
    assert decode(b'\xef\xbb\xbf{"text": "Fine."}') == decode({"text": "Fine."})


def test_a_time_that_cannot_be_read_can_be_turned_off():
    assert decode({"text": "Fine.", "time": "teatime"}, time_field="none").time == WHEN


def test_the_longest_text_is_taken_however_it_is_escaped():
    assert len(decode({"text": "😀" * 100_000}).text) == 100_000


BAD = [
    (b'{"text": "caf\xe9"}', "invalid_utf8", "Byte 13"),
    (b"SECRET plain words", "invalid_json", "JSON"),
    (b'{"text": "SECRET', "invalid_json", "truncated"),
    (b'{"text": "SECRET \\ud83d"}', "lone_surrogate", "surrogate"),
    (b'{"text": "SECRET \\ude00 x"}', "lone_surrogate", "surrogate"),
    (b'["SECRET"]', "not_an_object", "object"),
    (b"", "empty_record", "no value"),
    ({"review": {"body": "SECRET"}, "stars": 1}, "missing_text", "review.body, stars"),
    ({"text": None}, "not_text", "null"),
    ({"text": ["SECRET"]}, "not_text", "an array"),
    ({"text": "SECRET" * 20_000}, "too_long", "120,000 characters"),
    (b"[" * 5_000_000, "too_long", "5,000,000 bytes"),
    (b"[" * 100_000, "too_deep", "nested"),
    (b'{"text": "a", "product": ' + b"[" * 50 + b"]" * 50 + b"}", "too_deep", "meta"),
    ({"text": "a", "time": "SECRET"}, "bad_time", "--time-field"),
    ({"text": "a", "time": "01/02/2026"}, "bad_time", "only one way"),
    ({"text": "a", "id": {"SECRET": 1}}, "bad_id", "--id-field"),
    (b"\x00\x00\x00\x00\x2a\x0cSECRET", "binary_format", "Avro, Protobuf or JSON Schema), with schema id 42"),
    (b"Obj\x01\x04\x14avro.codec", "binary_format", "Avro"),
    (b"\x0a\x06SECRET\x10\x04", "binary_format", "Protobuf"),
]


@pytest.mark.parametrize(("value", "reason", "hint"), BAD, ids=[each[1] for each in BAD])
def test_a_bad_record_gives_a_reason_without_quoting_it(value, reason, hint):
    with pytest.raises(BadRecord) as raised:
        decode(value)
    assert raised.value.reason == reason
    assert hint in str(raised.value)
    assert "SECRET" not in str(raised.value)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)
times = st.from_regex(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([T ]\d\d:\d\d([+-]\d\d:\d\d)?)?", fullmatch=True)
objects = st.fixed_dictionaries(
    {"text": st.text() | values}, optional={"id": values, "time": values | times, "product": values}
)


@seeded
@given(objects | st.binary(), st.integers(-(2**63), 2**63 - 1))
def test_any_record_is_a_bad_record_or_an_event_that_reads_back(value, timestamp):
    with suppress(BadRecord):
        event = labelled_event(decode(value, timestamp), Labels("ok", [], []), Model("m", "1"))
        assert decode_labelled(encode(event)) == event
        assert event.text == value["text"]


@seeded
@given(st.none() | st.binary(max_size=400), st.binary(max_size=400), st.integers(250, 1200))
def test_a_dead_letter_always_fits_and_always_names_its_source(key, value, room):
    def fits(message):
        headers = sum(len(name) + len(text) for name, text in message.headers)
        return len(message.key or b"") + len(message.value) + headers <= room

    record = Record("reviews", 2, 41, STAMP, key, value, [("trace", b"t")])
    message = dead_letter(record, BadRecord("invalid_json", "why " * 20), "dead", fits)
    letter = read_dead_letter(Record("dead", 0, 0, 0, message.key, message.value, message.headers))
    assert fits(message)
    assert (letter.reason, letter.original.place) == ("invalid_json", "reviews-2-41")
    assert letter.pointer or letter.original == record
