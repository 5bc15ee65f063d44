"""One base model's worth of learning: from a batch of feedback to committed counts and a new version."""

from collections.abc import Callable

import structlog
from msgspec.structs import replace

from absa_model.comparison import held_out_f1
from absa_model.counts import Counts
from absa_model.fitting import Fit, Knowledge
from absa_model.gate import Evidence, Objection, judge
from absa_model.matrix import Matrix
from streamer import metrics
from streamer.learning.bases import Base
from streamer.learning.control import JUDGED, Control
from streamer.learning.decisions import Marks, Source, refused_before, without_refused
from streamer.learning.draft import fields_of, listed_fields, pruned
from streamer.learning.feedback import changes, observed
from streamer.learning.ledger import Head, Ledger, State
from streamer.learning.stream import Stream
from streamer.learning.trial import Trial
from streamer.learning.versions import add_version, describe, read_versions
from streamer.records import Record
from streamer.settings import Settings
from streamer.store import Store

log = structlog.get_logger()

_MOST_SELF_FEATURES = 200_000


class Learner:
    """Opens the state in Redis, or starts it afresh. After any error, make another."""

    def __init__(
        self, settings: Settings, store: Store, control: Control, base: Base, stream: Stream
    ) -> None:
        self._store, self._control, self._base, self._stream = store, control, base, stream
        self._most_bytes = settings.feedback_megabytes * 2**20
        self._topic_id = base.starts.topic_id
        self._ledger = Ledger(store)
        self._fit: Fit | None = None
        self._source: Source = "feedback"
        self.state = self._open()

    def is_current(self) -> bool:
        """False once Redis has lost the state, or the operator has changed what it should count."""
        return self._follows_decisions(self.state.head) and self._ledger.intact()

    def learn(self, records: list[Record], marks: Marks, beat: Callable[[], None]) -> None:
        """Count `records`, which end at `marks`.

        The ruling goes to the control topic first, so after a crash the next learner repeats it.
        """
        state, judged = self.state, self._control.judged(self._topic_id)
        refusals = self._control.refusals(self._topic_id)
        batch = changes(without_refused(records, refusals))
        stored = self._ledger.read(fields_of(batch))
        stored |= self._ledger.read(listed_fields(stored, batch))
        steps = []
        for step in observed(self._base.model, batch, state.feedback.counts.categories):
            steps.append(step)
            beat()
        recent = self._stream.recent_reviews
        ruling = Trial(
            self._base.model, state, self.fit, stored, steps, judged, recent, self._most_bytes
        ).rule()

        if ruling.objection:
            refusals.append(
                refusal := self._control.set_aside(self._topic_id, ruling.refused, *ruling.objection)
            )
            _report(ruling.objection, set_aside=refusal.examples, see=f"absa model set-aside {refusal.id}")
        if judged.furthest(marks.offsets) != judged:
            self._control.put(JUDGED, judged.furthest(marks.offsets))
        draft = ruling.draft
        head = replace(
            state.head,
            marks=marks,
            refusals=refused_before(marks, refusals),
            size=state.head.size + draft.growth,
            debt=ruling.debt,
        )
        self._ledger.commit(state, after := State(head, draft.feedback, state.self_labelled), draft.writes)
        self.state = after
        if draft.feedback is not state.feedback:
            self._fit, self._source = ruling.fit, "feedback"

    def learn_from_stream(self, counts: Counts) -> None:
        """Add self-labelled counts, or drop them if the gate objects."""
        state, model = self.state, self._base.model
        own = pruned(state.self_labelled + counts, _MOST_SELF_FEATURES)
        candidate = model.refit(state.feedback, own)
        evidence = Evidence(state.feedback.sample, [], self._stream.recent_reviews())
        objection, debt = judge(model, self.fit(), candidate, evidence, state.head.debt)
        if objection:
            _report(objection, self_labelled=counts.examples)
            return
        self._ledger.commit(state, after := State(replace(state.head, debt=debt), state.feedback, own), {})
        self.state, self._fit, self._source = after, candidate, "stream"

    def fit(self) -> Fit:
        if self._fit is None:
            self._fit = self._base.model.refit(self.state.feedback, self.state.self_labelled)
        return self._fit

    def matrix(self) -> Matrix:
        learned = self.state.feedback.counts.examples or self.state.self_labelled.examples
        return self.fit().matrix if learned else self._base.model.matrix

    def list_version(self) -> None:
        """Make the state's matrix the newest version in Redis, after the base."""
        listed, base = [one.version for one in read_versions(self._store)], self._base.model
        if base.matrix.version not in listed and self.matrix() is not base.matrix:
            self._add_version(base.refit(Knowledge()), base.matrix, "base", Counts(), Knowledge())
        if listed[-1:] != [(matrix := self.matrix()).version]:
            source: Source = "base" if matrix is base.matrix else self._source
            self._add_version(self.fit(), matrix, source, self.state.self_labelled, self.state.feedback)

    def _add_version(
        self, fit: Fit, matrix: Matrix, source: Source, own: Counts, feedback: Knowledge
    ) -> None:
        base, hold = self._base.model, self._control.hold
        marks = self._base.starts if source == "base" else self.state.head.marks
        version = replace(
            describe(matrix, base.matrix.version, source, marks),
            examples=feedback.counts.examples,
            self_labelled=own.examples,
            base_f1=held_out_f1(fit, base.knowledge.sample, base.matrix.categories),
            feedback_f1=held_out_f1(fit, feedback.sample, matrix.categories) if feedback.sample else None,
        )
        add_version(self._store, version, matrix, hold.version.version if hold else None)
        if source != "base":
            metrics.CANDIDATES.labels("accepted").inc()
            log.info("new version", version=version.version, source=source, examples=version.examples)

    def _open(self) -> State:
        state, version = self._ledger.load(), self._base.model.matrix.version
        same_base = state is not None and state.head.base == version
        if (
            state
            and same_base
            and state.head.starts == self._base.starts
            and self._follows_decisions(state.head)
        ):
            return state
        log.info("counting the feedback topic from its start", base=version)
        starts = self._base.starts
        head = Head(
            base=version,
            starts=starts,
            marks=starts,
            refusals=refused_before(starts, self._control.refusals(self._topic_id)),
        )
        state = State(head, Knowledge(), state.self_labelled if state and same_base else Counts())
        self._ledger.commit(None, state, {})
        return state

    def _follows_decisions(self, head: Head) -> bool:
        return head.refusals == refused_before(head.marks, self._control.refusals(self._topic_id))


def _report(objection: Objection, **facts: object) -> None:
    metrics.CANDIDATES.labels("refused").inc()
    metrics.CANDIDATES_REFUSED.labels(objection.reason).inc()
    log.warning("candidate refused", reason=objection.reason, detail=objection.detail, **facts)
