"""What came out, against what went in."""

from collections import Counter

from benchmarks.faults.deployment import retried
from benchmarks.faults.traffic import SERIAL
from streamer.broker import Reader, read_to_end
from streamer.store import Store
from tests.deployment import feedback_counts, feedback_offsets


def outcomes(settings):
    """Each committed outcome as (serial, kind, topic), in its partition's order."""

    def read():
        for record in read_to_end(settings, settings.output_topic):
            yield record.header(SERIAL), "tombstone" if record.value is None else "labelled", record.topic
        for record in read_to_end(settings, settings.dead_topic):
            yield record.header(SERIAL), "dead", record.topic

    return retried(lambda: list(read()))


def learned(deployment):
    """Wait for the learner to catch up, stop the workers, and return the feedback counts in Redis."""
    settings = deployment.settings
    store = Store(settings)
    with Reader(settings, settings.feedback_topic) as reader:
        ends = reader.ends()
    deployment.wait(lambda: feedback_offsets(store) == ends and feedback_counts(store), "the learner")
    deployment.stop_workers()
    counts = feedback_counts(store)
    assert counts, "Redis holds no feedback counts"
    return counts


def audit(ledger, found):
    """Count the breaches of each guarantee."""
    seen, latest = Counter(), {}
    breaches = dict.fromkeys(["lost", "doubled", "out_of_order", "unexpected"], 0)
    for serial, kind, topic in found:
        seen[serial] += 1
        if serial not in ledger or kind != ledger[serial][2]:
            breaches["unexpected"] += 1
        elif seen[serial] > 1:
            breaches["doubled"] += 1
        else:
            partition, offset, _ = ledger[serial]
            breaches["out_of_order"] += offset < latest.get((partition, topic), 0)
            latest[partition, topic] = offset
    breaches["lost"] = len(ledger.keys() - seen.keys())
    return breaches
