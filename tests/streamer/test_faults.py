"""The fault benchmark in short: one broker, short timeouts, and one fault of most kinds."""

import pytest

from benchmarks.faults.audit import audit
from benchmarks.faults.run import run

pytestmark = pytest.mark.timeout(900)

SHORT = {"burst": 600, "brokers": 1, "session_seconds": 4}


def test_nothing_is_lost_doubled_or_reordered_and_feedback_counts_are_exact(tmp_path):
    plan = [
        "tagger_killed",
        "redis_wiped",
        "tagger_frozen",
        "learner_killed",
        "redis_evicting",
        "brokers_restarted",
    ]
    report = run(tmp_path, plan, **SHORT)
    assert report["events"] >= 600 * len(plan)
    assert set(report["breaches"].values()) == {0}, report


def test_without_transactions_the_audit_finds_doubles(tmp_path):
    # A freeze doubles a batch only when it strikes between its poll and its commit, as most do.
    options = SHORT | {"burst": 3000, "guarantee": "at-least-once"}
    runs = (run(tmp_path / str(seed), ["tagger_frozen"] * 2, seed=seed, **options) for seed in range(3))
    breaches = next(report["breaches"] for report in runs if report["breaches"]["doubled"])
    assert breaches["lost"] == 0


def test_the_audit_notices_each_kind_of_breach():
    ledger = {serial: (0, offset, "labelled") for offset, serial in enumerate("abcde")}
    found = [(serial, "labelled", "output") for serial in "baaz"] + [("c", "dead", "dead")]
    assert audit(ledger, found) == {"lost": 2, "doubled": 1, "out_of_order": 1, "unexpected": 2}
