"""`absa model list`, `rollback`, `release`, `publish` and `export`."""

import json
import shutil

from msgspec import structs

from absa_model import Tagger
from absa_model.training import train
from tests import shop
from tests.services import absa, wait_for

DELIVERY = shop.examples(30, shop.DELIVERY, seed=1)
MORE = shop.examples(40, shop.MORE_NOUNS, seed=2)


def refused(deployment, *arguments):
    done = absa(deployment.settings, "model", *arguments)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


def test_a_rollback_holds_through_feedback_a_wipe_and_a_restart(deployment, start_worker, tmp_path):
    settings, store = deployment.settings, deployment.store
    assert "absa run" in refused(deployment, "rollback")
    worker = start_worker(settings)
    deployment.teach(MORE)
    good = store.live_version()
    deployment.teach(DELIVERY[:20])
    listed = [json.loads(line) for line in deployment.model("list", "--json").stdout.splitlines()]
    assert [(one["live"], one["examples"]) for one in listed] == [(True, 60), (False, 40), (False, 0)]
    assert listed[0]["feedback_f1"] > 0.8
    assert "No version" in refused(deployment, "rollback", "xyz")

    def explained(version):
        lines = deployment.model("explain", DELIVERY[0].text, "--json", "--version", version).stdout
        rows = [json.loads(line) for line in lines.splitlines()]
        return {row["category"]: row["reasons"][0]["family"] for row in rows if row["given"]}

    assert explained("live")["delivery"] == "feedback"
    assert "delivery" not in explained(good[:6])

    deployment.model("rollback")
    wait_for(lambda: worker.metric("absa_model_info", version=good) and worker.metric("absa_rollback_held"))
    deployment.teach(DELIVERY[20:])
    assert store.live_version() == good

    worker.stop()
    deployment.wipe()
    worker = start_worker(settings)
    assert worker.metric("absa_model_info", version=good)
    deployment.settle()
    assert store.live_version() == good
    assert deployment.counts_equal([*MORE, *DELIVERY])

    deployment.model("export", tmp_path / "held")
    exported = Tagger.load(tmp_path / "held")
    assert (exported.version, exported.model.knowledge.counts.examples) == (good, 340)

    deployment.model("release")
    wait_for(lambda: "delivery" in deployment.live().categories)
    deployment.model("rollback", deployment.base.version[:6])
    assert "70" in deployment.model("release", "--set-aside").stderr
    wait_for(lambda: deployment.counts_equal([]))


def test_a_published_model_outlasts_a_wipe_and_counts_no_feedback_twice(deployment, start_worker, tmp_path):
    store, worker = deployment.store, start_worker(deployment.settings)
    deployment.teach(DELIVERY)
    learned = store.live_version()
    deployment.model("export", tmp_path / "exported")
    deployment.model("publish", tmp_path / "exported")
    wait_for(lambda: deployment.counts_equal([]))
    deployment.settle()
    assert store.live_version() == learned

    train(shop.examples(200, shop.NOUNS | shop.DELIVERY, seed=3), preset="fast", name="new").save(
        tmp_path / "new"
    )
    deployment.model("publish", tmp_path / "new")
    wait_for(lambda: deployment.learning.examples == 30)
    assert deployment.live().name == "new"

    other = train(shop.examples(100, {"a": ["cat"], "b": ["dog"]}), preset="fast", name="pets")
    other.save(tmp_path / "pets")
    assert "skipped" in deployment.model("publish", tmp_path / "pets").stderr
    shutil.rmtree(tmp_path / "pets")
    deployment.wipe()
    deployment.settle()
    assert store.live_version() == other.version
    wait_for(lambda: worker.metric("absa_model_info", name="pets"))


def test_a_model_for_another_pipeline_needs_force_and_taggers_keep_theirs(deployment, start_worker, tmp_path):
    worker = start_worker(deployment.settings)
    settings = structs.replace(deployment.base.model.card.settings, families=("lemma",))
    train(shop.examples(100), settings=settings, preset="fast", name="lemmas").save(tmp_path / "lemmas")
    assert "--force" in refused(deployment, "publish", tmp_path / "lemmas")
    deployment.model("publish", tmp_path / "lemmas", "--force")
    wait_for(lambda: worker.metric("absa_model_refused"))
    worker.wait_logged("cannot learn")
    assert worker.metric("absa_model_info", version=deployment.base.version)

    worker.stop()
    start_worker(deployment.settings, model=str(tmp_path / "lemmas"))
    deployment.teach(DELIVERY)
    assert (deployment.learning.live.name, deployment.learning.examples) == ("lemmas", 30)
