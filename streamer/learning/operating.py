"""What the operator does. Each decision goes to the control topic first, and then to Redis."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Self

from msgspec.structs import replace

from absa_model.errors import AbsaError, ModelError
from absa_model.matrix import Matrix
from absa_model.model import Model
from streamer.broker import Reader, create_service_topics, read_to_end
from streamer.learning.bases import bundled, published_matrix
from streamer.learning.control import HOLD, PUBLISHED, REFERENCE, REFUSAL, RESET, Control
from streamer.learning.decisions import (
    Hold,
    Marks,
    Published,
    Refusal,
    Version,
    without_refused,
)
from streamer.learning.feedback import changes
from streamer.learning.trial import TOO_MANY_CATEGORIES
from streamer.learning.versions import describe, read_versions
from streamer.records import Record
from streamer.settings import Settings
from streamer.store import Store


class Operator:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.store = settings, Store(settings)
        self.live = self.store.live_version()
        create_service_topics(settings, only=settings.feedback_topic)
        with Reader(settings, settings.feedback_topic) as reader:
            self.ends = Marks(reader.topic_id, reader.ends())
        self.control = Control(settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.control.close()

    def versions(self) -> list[Version]:
        """Oldest first, with any that only the control topic or the seed still knows."""
        listed = read_versions(self.store)
        known = {one.version for one in listed}
        hold, published = self.control.hold, self.control.published
        if (seeded := self.store.base()) and seeded.version not in known:
            with suppress(ModelError):
                seed = describe(self.store.fetch(seeded.version), seeded.version, "base", Marks())
                listed.insert(0, replace(seed, time=0))
                known.add(seeded.version)
        if published and published.version.version not in known:
            listed.append(published.version)
            known.add(published.version.version)
        return [hold.version, *listed] if hold and hold.version.version not in known else listed

    def live_version(self) -> Version:
        """While Redis names none that is known, the one that a learner would make live."""
        versions, hold = self.versions(), self.control.hold
        if not versions:
            raise AbsaError(
                f"Redis holds no model for the group {self.settings.group}. Start `absa run` first."
            )
        named = [one for one in versions if one.version == self.live]
        return hold.version if hold else (named or versions)[-1]

    def named(self, wanted: str) -> Version:
        found = [one for one in self.versions() if one.version.startswith(wanted)]
        if len(found) != 1:
            amount = "More than one" if found else "No"
            raise AbsaError(f"{amount} version starts with {wanted!r}. See `absa model list`.")
        return found[0]

    def matrix(self, version: Version) -> Matrix:
        hold, published = self.control.hold, self.control.published
        if hold and hold.version.version == version.version:
            return Matrix.from_bytes(self.control.attachment(HOLD))
        if published and published.version.version == version.version:
            return published_matrix(self.control)
        return self.store.fetch(version.version)

    def publish(self, model: Model, *, keep_feedback: bool | None, force: bool) -> Published:
        """By default, earlier feedback is kept if the model has every category of the base before it."""
        matrix, before = model.matrix, self.control.published
        if versions := self.versions():
            live = self.live_version()
            if not force:
                self._require_usable(matrix)
            base = next((one for one in versions if one.version == live.base), live)
            if keep_feedback is None and not set(base.categories) <= set(matrix.categories):
                keep_feedback = False
        inherited = before.starts if before and keep_feedback is None else Marks()
        starts = self.ends if keep_feedback is False else inherited
        published = Published(describe(matrix, matrix.version, "base", starts), starts)
        self.control.put(PUBLISHED, published, bundled(model))
        self.control.remove(HOLD)
        self.store.publish(matrix)
        return published

    def roll_back(self, wanted: str | None) -> Version:
        version = self._previous() if wanted is None else self.named(wanted)
        matrix = self.matrix(version)
        self._require_usable(matrix)
        self.control.put(HOLD, Hold(version, time.time()), matrix.to_bytes())
        self.store.publish(matrix)
        return version

    def release(self, *, set_aside: bool) -> Refusal | None:
        """End the rollback. With `set_aside`, the feedback learned since the held version stays out."""
        if (hold := self.control.hold) is None:
            raise AbsaError("No rollback holds.")
        refusal = self._set_aside_since(hold.version) if set_aside else None
        self.control.remove(HOLD)
        return refusal

    def refusals(self) -> list[Refusal]:
        return self.control.refusals(self.ends.topic_id)

    def set_aside(self, refusal_id: str | None) -> Iterator[Record]:
        """The records of one refusal, or of all, that the feedback topic still holds."""
        refusals = self.refusals() if refusal_id is None else [self._refusal(refusal_id)]
        for record in read_to_end(self.settings, self.settings.feedback_topic) if refusals else ():
            if not without_refused([record], refusals):
                yield record

    def accept(self, refusal_id: str) -> Refusal:
        refusal = self._refusal(refusal_id)
        if refusal.reason == TOO_MANY_CATEGORIES:
            raise AbsaError(f"{refusal.detail} Put the labels right and send them again.")
        self.control.remove(REFUSAL + refusal.id)
        return refusal

    def reset_drift(self) -> None:
        self.control.put(RESET, time.time())
        self.control.remove(REFERENCE)

    def learned_between(self, starts: Marks, ends: Marks) -> list[Record]:
        """The feedback records in this stretch that are not set aside."""
        starts, ends = starts.within(self.ends.topic_id), ends.within(self.ends.topic_id)
        records = read_to_end(self.settings, self.settings.feedback_topic, starts.offsets)
        return without_refused([record for record in records if ends.passed(record)], self.refusals())

    def _previous(self) -> Version:
        """The version before the latest change that someone made: self-labelling is passed over."""
        versions = self.versions()
        live = self.live_version().version
        earlier = versions[: [one.version for one in versions].index(live) + 1]
        made = [at for at, one in enumerate(earlier) if at and one.source != "stream"]
        if len(earlier) < 2:
            raise AbsaError(f"There is no version before {live}. See `absa model list`.")
        return earlier[made[-1] - 1 if made else 0]

    def _refusal(self, refusal_id: str) -> Refusal:
        for refusal in self.refusals():
            if refusal.id == refusal_id:
                return refusal
        raise AbsaError(f"No feedback is set aside as {refusal_id!r}. See `absa model list`.")

    def _set_aside_since(self, version: Version) -> Refusal | None:
        since = self.learned_between(version.marks, self.control.judged(self.ends.topic_id))
        if not (records := [change.record for change in changes(since) if change.example]):
            return None
        detail = f"The operator went back to version {version.version}."
        return self.control.set_aside(self.ends.topic_id, records, "rollback", detail)

    def _require_usable(self, matrix: Matrix) -> None:
        try:
            live = self.matrix(self.live_version())
        except ModelError:
            return  # A damaged live version is a good reason to replace it.
        if (matrix.made_for, matrix.families) != (live.made_for, live.families):
            raise AbsaError(
                f"{matrix.name} was made for another encoder, spaCy pipeline or preset than the live model, "
                "so running workers would refuse it. Use `absa model publish --force` on its folder, then "
                "restart them with that as --model."
            )
