"""The learner's parts, one at a time."""

import random

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from msgspec.structs import replace

from absa_model.counts import Counts
from absa_model.fitting import Knowledge
from absa_model.model import Model
from streamer.errors import StoreError
from streamer.learning import draft, versions
from streamer.learning.control import Control
from streamer.learning.decisions import Marks, Refusal, spans_of, without_refused
from streamer.learning.draft import Draft, fields_of, listed_fields
from streamer.learning.feedback import Change, Observed
from streamer.learning.glimpses import Seen
from streamer.learning.ledger import Head, Ledger, State, Superseded
from streamer.learning.shares import Shares
from streamer.local.redis_server import RedisServer
from streamer.records import Record
from streamer.store import Store
from tests import shop
from tests.deployment import feedback_counts
from tests.services import fresh_settings

EXAMPLES = shop.examples(6, shop.NOUNS | shop.DELIVERY)
EMPTY = State(Head(base="b", starts=Marks(), marks=Marks()), Knowledge(), Counts())
NAMES = st.sampled_from([b"a", b"b", b"c", b"d"])
quick = hypothesis_settings(derandomize=True, deadline=None, max_examples=150)


@pytest.fixture(scope="module")
def model(shop_folder):
    return Model.load(shop_folder)


@pytest.fixture(scope="module")
def observations(model):
    return list(model.observe(EXAMPLES))


@pytest.fixture
def store(redis_server):
    return Store(fresh_settings("unused:1", redis_server.url))


def test_any_batching_of_any_history_counts_the_latest_examples(observations):
    @quick
    @given(st.lists(st.lists(st.tuples(NAMES, NAMES, st.none() | st.integers(0, 5)), max_size=5), max_size=5))
    def check(batches):
        feedback, ledger, size, latest = Knowledge(), {}, 0, {}
        for batch in batches:
            steps = []
            for identifier, key, at in batch:
                if at is None:
                    steps.append(Observed(Change(None, key, key, None), None))
                    latest = {name: kept for name, kept in latest.items() if key not in (name, kept[0])}
                else:
                    steps.append(Observed(Change(None, identifier, key, EXAMPLES[at]), observations[at]))
                    latest[identifier] = key, observations[at]
            changes = [step.change for step in steps]
            wanted = fields_of(changes) | listed_fields(ledger, changes)
            made = Draft(feedback, {name: ledger[name] for name in wanted & ledger.keys()}, steps)
            feedback, size = made.feedback, size + made.growth
            ledger = {name: value for name, value in (ledger | made.writes).items() if value}
        assert feedback.counts == Counts.of([one for _, one in latest.values()])
        assert feedback.counts == Counts.of(feedback.sample)
        assert size == sum(len(value) + 100 for value in ledger.values())

    check()


@quick
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 3), st.booleans())))
def test_spans_name_exactly_the_refused_records(draws):
    offsets, records = [0, 0, 0], []
    for partition, step, refused in draws:
        offsets[partition] += step
        records.append(
            Record("t", partition, offsets[partition], 0, None, b"refused" if refused else b"kept")
        )
    spans = spans_of(each for each in records if each.value == b"refused")
    refusal = Refusal(id="", time=0, reason="", detail="", examples=0, topic_id="", spans=spans)
    assert without_refused(records, [refusal]) == [each for each in records if each.value == b"kept"]


def test_the_sample_and_the_counts_are_bounded_but_keep_a_rare_category(observations, monkeypatch):
    monkeypatch.setattr(draft, "_MOST_CELLS", 60)
    rare = replace(observations[0], categories={"rare": None})
    kept = draft.newest([rare, *observations * 1000])
    assert (len(kept), kept[0]) == (4001, rare)
    assert draft.pruned(Counts.of(kept), 1000).features.cells.size <= 60


def test_a_step_is_applied_once_and_a_stale_learner_is_fenced(store, observations):
    first, second = Ledger(store), Ledger(store)
    first.commit(None, EMPTY, {})
    assert second.load().feedback.counts == Counts()
    learned = EMPTY._replace(feedback=Knowledge(Counts.of(observations)))
    first.commit(EMPTY, learned, {b"e1": b"first"})
    assert not second.intact()
    with pytest.raises(Superseded):
        second.commit(EMPTY, EMPTY._replace(feedback=Knowledge()), {b"e1": b"second"})
    assert feedback_counts(store) == learned.feedback.counts
    assert first.read([b"e1", b"e2"]) == {b"e1": b"first"}
    assert not store.redis.keys(store.key("upload", "*"))


def test_a_full_redis_applies_nothing(tmp_path):
    with RedisServer(tmp_path) as server:
        store = Store(fresh_settings("unused:1", server.url))
        ledger = Ledger(store)
        ledger.commit(None, EMPTY, {b"e1": b"kept"})
        store.redis.config_set("maxmemory", 1)
        with pytest.raises(StoreError):
            ledger.commit(EMPTY, EMPTY, {b"e1": b"", b"e2": b"new"})
        assert ledger.read([b"e1", b"e2"]) == {b"e1": b"kept"}


def test_old_versions_are_dropped_and_self_labelled_ones_first(store, model):
    matrices = [replace(model.matrix, name=str(number)) for number in range(25)]
    for number, matrix in enumerate(matrices):
        source = "feedback" if number < 14 else "stream"
        version = versions.describe(matrix, matrices[0].version, source, Marks())
        versions.add_version(store, version, matrix, held=matrices[2].version)
    listed = [int(one.name) for one in versions.read_versions(store)]
    assert listed == [0, 2, *range(7, 14), 24]
    assert len(store.redis.keys(store.key("matrix", "*"))) == len(listed)


def test_a_damaged_live_matrix_is_replaced(store, model):
    store.publish(model.matrix)
    store.redis.lset(store.key("matrix", model.matrix.version), 0, b"damaged")
    versions.make_live(store, model.matrix.version, lambda: model.matrix, verify=True)
    assert versions.is_sound(store, model.matrix.version)


def test_the_control_topic_carries_large_attachments_and_forgets_replaced_ones(settings):
    large = random.Random(0).randbytes(3_000_000)
    with Control(settings) as control:
        control.put("thing", 1, large)
        control.put("thing", 2, large[::-1])
        control.put("gone", 3, b"x")
        control.remove("gone")
    with Control(settings) as control:
        assert (control.get("thing", int), control.get("gone", int)) == (2, None)
        assert control.attachment("thing") == large[::-1]
        assert sum(map(len, control._records.values())) < 3_010_000


def test_a_steady_stream_raises_no_alarm_and_either_share_can():
    chance, shares = random.Random(0), Shares()

    def alarms(count, share, negative):
        raised = set()
        for number in range(1, count + 1):
            usual = {"food": chance.random() < negative} if chance.random() < 0.6 else {}
            shares.add(Seen("", "v", usual | ({"price": False} if number % round(1 / share) == 0 else {})))
            if number % 25 == 0:
                shares.adopt(readings := shares.readings(["food", "price"]))
                raised |= {(one.category, one.measure) for one in readings if one.since}
        return raised

    assert alarms(50_000, 0.1, 0.2) == set()
    assert alarms(500, 0.2, 0.2) == {("price", "share")}
    alarms(500, 0.1, 0.2)
    assert alarms(500, 0.1, 0.4) == {("food", "negative")}
