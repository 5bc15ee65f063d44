"""The live version as a model of its own, with the feedback behind it counted into its base."""

from pathlib import Path

from absa_model.errors import ModelError
from absa_model.fitting import Knowledge
from absa_model.model import Model, require_replaceable
from absa_model.progress import Progress
from streamer.learning.bases import Base, current_base
from streamer.learning.decisions import Marks, Version
from streamer.learning.draft import Draft
from streamer.learning.feedback import changes, observed
from streamer.learning.operating import Operator

_CHUNK = 2000


def export(operator: Operator, own: Model, folder: Path, progress: Progress) -> Version:
    """Feedback is counted again from its topic, since Redis's counts may be ahead of a held version."""
    require_replaceable(folder)
    version = operator.live_version()
    base, starts = current_base(own, operator.control, operator.ends.topic_id)
    if version.base != base.matrix.version:  # A rollback may have gone back past a publish.
        base, starts = Base.of(own, Marks(operator.ends.topic_id))
    if version.base != base.matrix.version:
        raise ModelError(
            f"The live version's base is {version.name} {version.base}. Give that model as --model."
        )
    matrix = operator.matrix(version)
    base.check(matrix)

    marks = version.marks.within(starts.topic_id)
    batch = changes(operator.learned_between(starts, marks))
    feedback, fields = Knowledge(), dict[bytes, bytes]()
    for start in range(0, len(batch), _CHUNK):
        progress("Counting feedback", start, len(batch))
        steps = list(observed(base, batch[start : start + _CHUNK], feedback.counts.categories))
        draft = Draft(feedback, fields, steps)
        feedback, fields = draft.feedback, fields | draft.writes
    base.absorb(feedback, matrix, {marks.topic_id: starts.furthest(marks.offsets).offsets}).save(folder)
    return version
