"""Drift, emerging topics and self-labelling, through real workers."""

import json

from absa_model.example import Example
from absa_model.features import keys_of
from streamer.learning.versions import read_versions
from tests import shop
from tests.services import wait_for


def alarms(deployment):
    return {(one.category, one.measure) for one in deployment.drift.alarms}


def test_drift_covers_all_workers_survives_a_restart_and_a_wipe_and_is_reset(deployment, start_worker):
    settings = deployment.settings
    tagger, learner = start_worker(settings, role="tagger"), start_worker(settings, role="learner")
    deployment.review(shop.examples(1500, seed=5, weights=[1, 4, 5]))
    wait_for(lambda: deployment.drift.reference_reviews == 1000)
    assert not alarms(deployment)
    wait_for(lambda: 0.05 < tagger.metric("absa_category_share", category="battery") < 0.15)

    deployment.review(shop.examples(500, seed=2, weights=[3, 3.2, 3.8]))
    wait_for(lambda: tagger.metric("absa_drift_alarm", category="battery", measure="share"))
    assert tagger.metric("absa_category_drift", category="battery") > 1
    learner.wait_logged("drift alarm.*battery|battery.*drift alarm")
    since = {one.category: one.since for one in deployment.drift.alarms}["battery"]

    learner.stop()
    deployment.store.redis.delete(deployment.store.key("status", "drift"))
    with start_worker(settings, role="learner"):
        wait_for(lambda: since in [one.since for one in deployment.drift.alarms])

    deployment.wipe()
    start_worker(settings, role="learner")
    deployment.review(shop.examples(500, seed=3, weights=[3, 3.2, 3.8]))
    wait_for(lambda: ("battery", "share") in alarms(deployment))
    assert "battery" in deployment.model("drift").stdout

    deployment.model("drift", "--reset")
    wait_for(lambda: deployment.drift.reference_reviews == 0 and not alarms(deployment))
    deployment.review(shop.examples(1200, seed=4, weights=[3, 3.2, 3.8]))
    wait_for(lambda: deployment.drift.reference_reviews >= 700)
    assert not alarms(deployment)


def test_an_emerging_topic_becomes_a_category_and_that_is_not_drift(deployment, start_worker):
    worker = start_worker(deployment.settings, self_label_share=0)

    def reviews(seed):
        pairs = zip(
            shop.examples(1200, seed=seed), shop.examples(1200, shop.DELIVERY, seed=seed + 1), strict=True
        )
        return [Example(f"{usual.text} {new.text}", {}) for usual, new in pairs]

    deployment.review(reviews(1))
    wait_for(lambda: deployment.drift.reference_reviews == 700)
    topics = json.loads(deployment.model("drift", "--json").stdout)["topics"]
    assert {"courier", "parcel"} <= {one["term"] for one in topics[:5]}

    deployment.teach(shop.examples(40, shop.DELIVERY, seed=5))
    wait_for(lambda: worker.metric("absa_model_info", version=deployment.live().version))
    deployment.review(reviews(3) + reviews(6))
    wait_for(lambda: deployment.drift.reference_reviews == 3100)
    (delivery,) = (
        one for one in deployment.drift.readings if (one.category, one.measure) == ("delivery", "share")
    )
    assert min(delivery.reference, delivery.recent) > 0.9
    assert "drift alarm" not in worker.output()
    assert "courier" not in [one.term for one in deployment.drift.topics]


def test_confident_labels_teach_new_words_and_leave_known_ones_alone(deployment, start_worker):
    start_worker(deployment.settings, self_label_share=1)
    reviews = shop.examples(600, shop.NOUNS | {"camera": ["camera and viewfinder"]}, seed=1)
    deployment.review(reviews)
    wait_for(lambda: any(one.source == "stream" for one in read_versions(deployment.store)))
    deployment.settle()
    before, after = deployment.base.matrix, deployment.live().matrix
    new, known = keys_of(["viewfinder"], "lemma"), keys_of(["camera", "great"], "lemma")
    assert not before.rows(new).any()
    assert after.categories[after.rows(new).argmax()] == "camera"
    assert after.rows(new).max() < after.rows(known).max()
    assert (after.rows(known) == before.rows(known)).all()
    assert deployment.counts_equal([])
