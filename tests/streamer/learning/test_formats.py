"""What an earlier release left in Redis and in the control topic still opens."""

import threading
from pathlib import Path
from types import SimpleNamespace

from absa_model.matrix import Matrix
from streamer.learning.bases import published_matrix
from streamer.learning.control import HOLD, Control
from streamer.learning.draft import Draft, fields_of
from streamer.learning.feedback import Observed, decode
from streamer.learning.ledger import Ledger
from streamer.learning.stream import Stream
from streamer.learning.versions import read_versions
from streamer.learning.watcher import Watcher
from streamer.records import Record
from tests.deployment import Deployment
from tests.services import wait_for
from tests.stored_state import restore

STORED = Path(__file__).parents[1] / "formats" / "learner-state-1.msgpack.xz"


def test_a_state_of_format_1_opens(settings):
    restore(deployment := Deployment(settings), STORED.read_bytes())
    store, ledger = deployment.store, Ledger(deployment.store)
    state = ledger.load()
    assert (state.feedback.counts.examples_of("delivery"), state.head.marks.offsets) == (10, {0: 110})
    tombstone = decode(Record("feedback", 0, 110, 0, b"1-0", None))
    draft = Draft(state.feedback, ledger.read(fields_of([tombstone])), [Observed(tombstone, None)])
    assert draft.feedback.counts.examples_of("delivery") == 9

    base, learned = read_versions(store)
    assert "delivery" in store.fetch(learned.version).categories
    assert (deployment.learning.live.version, deployment.learning.live.held) == (base.version, True)

    with Control(settings) as control:
        assert (
            Matrix.from_bytes(control.attachment(HOLD)).version
            == control.hold.version.version
            == base.version
        )
        assert published_matrix(control).version == control.published.version.version
        assert control.judged(state.head.marks.topic_id) == state.head.marks
        assert [one.id for one in control.refusals(state.head.marks.topic_id)] == state.head.refusals != []

        expected, stop = deployment.drift, threading.Event()
        store.redis.delete(store.key("status", "drift"))
        model = SimpleNamespace(tagger=SimpleNamespace(categories=base.categories))
        threading.Thread(
            target=Watcher(store, control, model, Stream(None)).run, args=[stop], daemon=True
        ).start()
        reported = wait_for(lambda: deployment.drift.readings)
        stop.set()
    assert reported == expected.readings
