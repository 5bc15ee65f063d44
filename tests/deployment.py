"""A deployment seen from outside, for the tests and the benchmark of learning."""

from functools import cached_property

from absa_model import Tagger
from absa_model.counts import Counts
from streamer.broker import Reader
from streamer.events import encode
from streamer.learning.ledger import Ledger
from streamer.learning.status import read_status
from streamer.records import Message
from streamer.sending import feedback_message
from streamer.store import Store
from tests.services import PATIENCE, absa, produce, wait_for


def feedback_counts(store):
    """The counts of all feedback that has been learned, or None while Redis does not hold them."""
    state = Ledger(store).load()
    return state.feedback.counts if state else None


def feedback_offsets(store):
    """For each partition of the feedback topic, the offset that the counts have reached."""
    head = Ledger(store).head()
    return head.marks.offsets if head else {}


class Deployment:
    def __init__(self, settings, patience=PATIENCE):
        self.settings, self.store, self.patience = settings, Store(settings), patience

    @cached_property
    def base(self):
        return Tagger.load(self.settings.model)

    @property
    def learning(self):
        return read_status(self.store).learning

    @property
    def drift(self):
        return read_status(self.store).drift

    def live(self):
        return self.base.with_matrix(self.store.fetch(self.store.live_version()))

    def categories(self, text):
        return {one.name: one.polarity for one in self.live().tag(text).categories}

    def send(self, feedback):
        """Examples, or anything that `produce` takes."""
        values = (feedback_message(one, self.settings) if hasattr(one, "text") else one for one in feedback)
        produce(self.settings, values, self.settings.feedback_topic)

    def tombstone(self, key):
        return Message(self.settings.feedback_topic, key.encode(), None)

    def teach(self, feedback):
        self.send(feedback)
        self.settle()

    def settle(self):
        """Wait until all feedback is counted, and the learner has acted on those counts."""
        with Reader(self.settings, self.settings.feedback_topic) as reader:
            ends = reader.ends()
        wait_for(lambda: feedback_offsets(self.store) == ends, "the feedback to be counted", self.patience)
        for _ in range(2):  # The first report may have been under way.
            self._next_report(self.learning.refreshed)

    def review(self, examples):
        """Dealt to the partitions in turn. The client would scatter them by chance, and chance can drift."""
        topic = self.settings.input_topic
        texts = enumerate(encode({"text": one.text}) for one in examples)
        produce(self.settings, (Message(topic, None, text, lane=turn) for turn, text in texts))

    def counts_equal(self, examples):
        return feedback_counts(self.store) == Counts.of(list(filter(None, self.base.model.observe(examples))))

    def wipe(self):
        self.store.redis.delete(*self.store.redis.keys(self.store.key("*")))

    def model(self, *arguments):
        """Run an `absa model` command that should succeed."""
        done = absa(self.settings, "model", *arguments)
        assert done.returncode == 0, done.stderr
        return done

    def _next_report(self, last):
        wait_for(lambda: self.learning.refreshed > last, "the learner's report", self.patience)
