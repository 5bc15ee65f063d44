"""Puts a batch of feedback through the gate, and finds what may be learned of it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from absa_model.fitting import Fit
from absa_model.gate import Evidence, Objection, judge, plausible
from absa_model.model import Model
from absa_model.observation import Observation
from absa_model.training import MOST_CATEGORIES
from streamer.learning.decisions import Marks
from streamer.learning.draft import Draft, without
from streamer.learning.feedback import Observed
from streamer.learning.ledger import State
from streamer.records import Record

TOO_MANY_CATEGORIES = "categories"


class Ruling(NamedTuple):
    draft: Draft
    fit: Fit | None  # Of the draft, if the gate needed it.
    debt: float
    objection: Objection | None = None
    refused: Sequence[Record] = ()


class Trial(NamedTuple):
    """One batch. Tombstones, and examples before `judged`, are applied whatever the gate would say."""

    base: Model
    state: State
    fit: Callable[[], Fit]  # Of the state.
    stored: Mapping[bytes, bytes]
    steps: Sequence[Observed]
    judged: Marks
    recent: Callable[[], Sequence[Observation]]
    most_bytes: int

    def rule(self) -> Ruling:
        fresh = {
            at: step.observation
            for at, step in enumerate(self.steps)
            if step.observation and not self.judged.passed(step.change.record)
        }
        certain = Ruling(self._draft(but=set(fresh)), None, self.state.head.debt)
        if not fresh:
            return certain
        unchanged = certain.draft.feedback is self.state.feedback
        current = self.fit() if unchanged else self._refit(certain.draft)

        whole = self._try(certain.draft, current, refused=set())
        if whole.objection is None:
            return whole
        refused = self._doubtful(fresh, current, whole.objection)
        part = self._try(certain.draft, current, refused) if 0 < len(refused) < len(fresh) else whole
        if part.objection:
            part, refused = certain._replace(fit=current), set(fresh)
        records = [self.steps[at].change.record for at in sorted(refused)]
        return part._replace(objection=whole.objection, refused=records)

    def _try(self, certain: Draft, current: Fit, refused: set[int]) -> Ruling:
        draft, debt = self._draft(but=refused), self.state.head.debt
        if objection := self._past_limits(certain, draft, current):
            return Ruling(draft, None, debt, objection)
        new = [one for field, one in draft.added.items() if certain.added.get(field) != one]
        if not new:
            return Ruling(draft, None, debt)
        candidate = self._refit(draft)
        evidence = Evidence(without(draft.feedback.sample, new), new, self.recent())
        judgement = judge(self.base, current, candidate, evidence, debt)
        return Ruling(draft, candidate, judgement.debt, judgement.objection)

    def _past_limits(self, certain: Draft, draft: Draft, current: Fit) -> Objection | None:
        known = set(current.matrix.categories)
        names = known.union(*(one.categories for one in draft.added.values()))
        if len(names) > max(MOST_CATEGORIES, len(known)):
            detail = f"The model would have {len(names):,} categories; the limit is {MOST_CATEGORIES}."
            return Objection(TOO_MANY_CATEGORIES, detail)
        if draft.growth > certain.growth and self.state.head.size + draft.growth > self.most_bytes:
            return Objection(
                "full",
                "Feedback has filled its room in Redis. Raise --feedback-megabytes, or make it part of the "
                "base with `absa model export` and `absa model publish`.",
            )
        return None

    def _doubtful(self, fresh: Mapping[int, Observation], current: Fit, objection: Objection) -> set[int]:
        if objection.reason == TOO_MANY_CATEGORIES:
            known = set(current.matrix.categories)
            return {at for at, one in fresh.items() if not known.issuperset(one.categories)}
        return {
            at for at, fits in zip(fresh, plausible(current, list(fresh.values())), strict=True) if not fits
        }

    def _draft(self, but: set[int]) -> Draft:
        steps = [step for at, step in enumerate(self.steps) if at not in but]
        return Draft(self.state.feedback, self.stored, steps)

    def _refit(self, draft: Draft) -> Fit:
        return self.base.refit(draft.feedback, self.state.self_labelled)
