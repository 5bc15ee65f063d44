"""Matrix versions in Redis, and how a process follows the live one."""

import threading
from contextlib import suppress
from dataclasses import replace
from signal import SIGCONT, SIGSTOP

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from msgspec import structs
from prometheus_client import REGISTRY
from structlog.testing import capture_logs

from absa_model import Tagger
from absa_model.errors import ModelError
from streamer import live_model
from streamer import store as store_module
from streamer.errors import SettingsError, StoreError
from streamer.live_model import LiveModel
from streamer.local.redis_server import RedisServer
from streamer.store import Store
from tests.services import fresh_settings, wait_for


@pytest.fixture(scope="module")
def base():
    return Tagger.load("restaurants-fast")


@pytest.fixture(scope="module")
def renamed(base):
    return structs.replace(base.matrix, categories=tuple(name.upper() for name in base.categories))


@pytest.fixture
def settings(redis_server):
    return fresh_settings("unused:1", redis_server.url)


@pytest.fixture
def store(settings):
    return Store(settings)


def test_a_matrix_comes_back_whole_from_many_chunks(store, base, monkeypatch):
    monkeypatch.setattr(store_module, "_CHUNK_BYTES", 10_000)
    store.put(base.matrix)
    key = store.key("matrix", base.version)
    assert store.redis.llen(key) > 1
    assert store.redis.ttl(key) == -1
    assert store.redis.keys(store.key("*")) == [key.encode()]
    assert store.fetch(base.version).to_bytes() == base.matrix.to_bytes()


def test_deployments_do_not_see_each_other(settings, store, base):
    store.publish(base.matrix)
    assert store.live_version() == base.version
    assert Store(replace(settings, group=f"{settings.group}-other")).live_version() is None


def test_a_damaged_copy_is_refused_or_is_the_same_matrix(store, base):
    data = base.matrix.to_bytes()

    @hypothesis_settings(derandomize=True, deadline=None, max_examples=60)
    @given(st.integers(0, 2000) | st.integers(0, len(data)), st.integers(0, 50), st.binary(max_size=8))
    def check(at, length, patch):
        key = store.key("matrix", base.version)
        store.redis.pipeline().delete(key).rpush(key, data[:at] + patch + data[at + length :]).execute()
        with suppress(ModelError):
            assert store.fetch(base.version).to_bytes() == data

    check()


def test_a_new_version_is_taken_up_and_outlasts_a_wipe(store, base, renamed):
    model = LiveModel(base, store)
    assert store.fetch(store.base().version).version == base.version
    store.publish(renamed)
    model.refresh()
    assert model.tagger.tag("The pasta was delicious.").categories[0].name == "FOOD"

    store.redis.delete(*store.redis.keys(store.key("*")))
    LiveModel(base, store)  # A process that starts now seeds Redis again.
    model.refresh()
    assert model.tagger.version == renamed.version


def test_a_process_starts_with_the_live_version(store, base, renamed):
    store.publish(renamed)
    assert LiveModel(base, store).tagger.version == renamed.version


def test_a_bad_version_is_refused_until_it_is_repaired(store, base, renamed, monkeypatch):
    monkeypatch.setattr(live_model, "_RETRY_REFUSED_SECONDS", 0)
    model = LiveModel(base, store)
    for damage in (
        lambda: store.set_live("nowhere"),
        lambda: store.publish(structs.replace(renamed, made_for="another encoder")),
        lambda: (store.redis.set(store.key("matrix", renamed.version), "x"), store.set_live(renamed.version)),
    ):
        damage()
        model.refresh()
        assert model.tagger is base
        assert REGISTRY.get_sample_value("absa_model_refused") == 1
    store.put(renamed)
    model.refresh()
    assert model.tagger.version == renamed.version
    assert REGISTRY.get_sample_value("absa_model_refused") == 0


def test_another_model_than_the_seeded_one_is_refused_until_it_is_published(store, base):
    LiveModel(base, store)
    other = base.with_matrix(structs.replace(base.matrix, name="cafes"))
    with pytest.raises(SettingsError, match=r"restaurants-fast.*not cafes"):
        LiveModel(other, store)
    store.publish(other.matrix)
    assert LiveModel(other, store).tagger.name == "cafes"


def test_an_upgraded_model_is_reported_until_redis_has_it(store, base):
    LiveModel(base, store)
    upgraded = base.with_matrix(structs.replace(base.matrix, corrected={1: {}}))

    def warnings():
        with capture_logs() as logs:
            LiveModel(upgraded, store)
        return [one["seeded"] for one in logs if one["log_level"] == "warning"]

    assert warnings() == [base.version]
    store.publish(upgraded.matrix)
    assert warnings() == []


def test_redis_may_be_down_at_the_start_and_come_later(settings, base, renamed, tmp_path):
    server = RedisServer(tmp_path)
    store = Store(replace(settings, redis_url=server.url))
    model = LiveModel(base, store)
    assert (model.tagger, REGISTRY.get_sample_value("absa_redis_up")) == (base, 0)
    with server:
        store.publish(renamed)
        model.refresh()
    assert (model.tagger.version, REGISTRY.get_sample_value("absa_redis_up")) == (renamed.version, 1)


def test_an_error_does_not_quote_the_data(store):
    key = store.key("a string")
    with pytest.raises(StoreError, match="WRONGTYPE") as raised, store.translated():
        store.redis.pipeline().set(key, "x").rpush(key, "a private review").execute()
    assert "private" not in str(raised.value)


def test_a_command_that_times_out_is_not_repeated(settings, tmp_path):
    with RedisServer(tmp_path) as server:
        store = Store(replace(settings, redis_url=f"{server.url}?socket_timeout=0.5"))
        store.redis.ping()
        server.child.signal(SIGSTOP)
        threading.Timer(0.8, server.child.signal, [SIGCONT]).start()
        with suppress(StoreError), store.translated():
            store.redis.incr("count")
        assert wait_for(lambda: Store(replace(settings, redis_url=server.url)).redis.get("count")) == b"1"


@pytest.mark.parametrize(
    "url", ["localhost", "redis://u:hunter2/x@localhost", "redis://:hunter2@localhost?no=1"]
)
def test_a_malformed_url_is_refused_without_being_quoted(settings, url):
    with pytest.raises(SettingsError, match="--redis-url") as raised:
        Store(replace(settings, redis_url=url))
    assert "hunter2" not in str(raised.value)
