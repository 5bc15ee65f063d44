"""Learning from feedback, through real workers."""

import json
from dataclasses import replace
from signal import SIGKILL

from msgspec import structs

from absa_model.example import Example
from absa_model.training import train
from streamer.broker import Topics
from streamer.dead_letters import read_dead_letter
from streamer.events import decode_labelled, encode
from streamer.records import Message
from tests import shop
from tests.deployment import Deployment
from tests.kafka_admin import admin
from tests.services import consume, produce, wait_for

LENS = "The lens is great so far."


def test_feedback_is_learned_replaced_and_withdrawn(deployment, start_worker):
    settings, worker = deployment.settings, start_worker(deployment.settings)
    correction = Example(LENS, {"screen": "negative"}, id="r1")
    deployment.teach([correction])
    wait_for(lambda: worker.metric("absa_model_info", version=deployment.live().version))
    produce(settings, [{"text": LENS}])
    (event,) = (decode_labelled(each.value) for each in consume(settings, settings.output_topic, 1))
    assert [(one.name, one.polarity) for one in event.categories] == [("screen", "negative")]

    delivery = shop.examples(30, shop.DELIVERY, seed=1)
    deployment.teach([*delivery, Example(LENS, {"Camera": None}, id="r1")])
    assert deployment.categories("The courier was rude.").keys() == {"delivery"}
    assert deployment.counts_equal([*delivery, Example(LENS, {"camera": None})])

    keyed_otherwise = Message(
        settings.feedback_topic, b"k", encode({"id": "r2", "text": LENS, "categories": ["camera"]})
    )
    deployment.teach([keyed_otherwise, {"text": "private words"}, b"\xff"])
    assert deployment.learning.examples == 32
    letters = [read_dead_letter(each) for each in consume(settings, settings.dead_topic, 2)]
    assert [one.reason for one in letters] == ["invalid_example", "invalid_utf8"]

    deployment.teach(map(deployment.tombstone, ["r1", "k", "never sent", *(one.id for one in delivery)]))
    assert deployment.counts_equal([])
    assert deployment.store.live_version() == deployment.base.version
    assert worker.stop() == 0
    assert "private" not in worker.output()
    assert "expire" not in worker.output()


def test_bad_feedback_is_set_aside_for_the_operator_and_taints_nothing(deployment, start_worker):
    worker = start_worker(deployment.settings, role="learner")
    bad, good = shop.shuffled(shop.examples(300, seed=1)), shop.examples(60, shop.MORE_NOUNS, seed=2)
    deployment.teach(bad)
    assert deployment.store.live_version() == deployment.base.version
    assert worker.metric("absa_candidates_refused_total", reason="noise") >= 1
    assert worker.wait_logged("candidate refused")
    wait_for(lambda: worker.metric("absa_feedback_examples", state="set_aside") == 300)
    deployment.teach(good)
    assert deployment.counts_equal(good)

    learned = deployment.store.live_version()
    deployment.wipe()
    deployment.settle()
    assert deployment.counts_equal(good)
    assert deployment.store.live_version() == learned

    printed = deployment.model("set-aside").stdout.splitlines()
    assert [json.loads(line)["id"] for line in printed] == [one.id for one in bad]
    refusals = deployment.model("list").stdout.partition("set aside as")[2].splitlines()[1:]
    for refusal in refusals:
        deployment.model("accept", refusal.split()[0])
    wait_for(lambda: deployment.counts_equal([*bad, *good]))


def test_counts_stay_exact_through_takeovers_and_lost_keys(deployment, start_worker):
    quick = {"role": "learner", "kafka_option": ("session_timeout_ms=6000",)}
    workers = [start_worker(deployment.settings, **quick) for _ in range(2)]
    sent = shop.examples(2500, seed=1)
    deployment.teach(sent[:500])
    wait_for(lambda: sum(each.metric("absa_learner_leading") for each in workers) == 1)
    deployment.send(sent[400:])
    next(each for each in workers if each.metric("absa_learner_leading")).stop(SIGKILL)
    deployment.settle()
    assert deployment.counts_equal(sent)

    store, version = deployment.store, deployment.store.live_version()
    for key in (("counts", "feedback"), ("ledger",), ("matrix", version), ("versions",), ("live",)):
        store.redis.delete(store.key(*key))
        wait_for(lambda key=key: store.redis.exists(store.key(*key)))
        deployment.settle()
        assert deployment.counts_equal(sent)
        assert deployment.live().version == version

    store.set_live("nowhere")
    wait_for(lambda: store.live_version() == version)


def test_a_new_base_or_a_new_topic_is_counted_from_the_start(deployment, start_worker, tmp_path):
    settings, delivery = deployment.settings, shop.examples(30, shop.DELIVERY, seed=1)
    with start_worker(settings, role="learner"):
        deployment.teach(delivery)

    train(shop.examples(300, shop.MORE_NOUNS), preset="fast", name="shop").save(tmp_path / "upgraded")
    upgraded = Deployment(replace(settings, model=str(tmp_path / "upgraded")))
    start_worker(upgraded.settings, role="learner")
    upgraded.settle()
    assert upgraded.categories("The tripod is good. The courier was bad.").keys() == {"camera", "delivery"}

    with admin(settings) as client, Topics(settings) as topics:
        client.delete_topics([settings.feedback_topic])
        wait_for(lambda: topics.find(settings.feedback_topic) is None)
        topics.create(settings.feedback_topic)
    others = shop.examples(40, shop.MORE_NOUNS, seed=2)
    upgraded.send(others)
    wait_for(lambda: upgraded.counts_equal(others))


def test_limits_set_feedback_aside_and_an_expiring_topic_is_reported(
    make_settings, shop_folder, start_worker
):
    settings = make_settings(create=False, model=str(shop_folder), refresh_seconds=0.1, feedback_megabytes=1)
    with Topics(settings) as topics:
        topics.create(settings.feedback_topic, 3)
    deployment, worker = Deployment(settings), start_worker(settings, role="learner")
    worker.wait_logged("records can expire")

    good = shop.examples(20, seed=1)
    deployment.teach([*good, Example(LENS, dict.fromkeys(map(str, range(300))), id="wide")])
    assert deployment.learning.refusal.reason == "categories"
    assert deployment.counts_equal(good)

    deployment.teach(structs.replace(one, id=f"x{one.id}") for one in shop.examples(4000, seed=2))
    assert deployment.learning.refusal.reason == "full"
    assert deployment.learning.examples + deployment.learning.set_aside == 4021
    assert deployment.store.redis.memory_usage(deployment.store.key("ledger"), samples=0) < 1.2 * 2**20
