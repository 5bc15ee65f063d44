"""Tags reviews on every core, in order, with a bounded number in flight."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice

from absa_model.errors import AbsaError, DataError
from absa_model.tagger import Tagger
from streamer.events import Model, Review, labelled_event
from streamer.offline.rendering import Render

Idle = Callable[[], bool]

_CHUNK_CHARACTERS = 40_000
_CHUNK_REVIEWS = 500
# A file of this many chunks is done before other processes would be of use.
_CHUNKS_ALONE = 3

load_tagger = cache(Tagger.load)  # A forked worker finds the parent's here.


@dataclass(frozen=True)
class Job:
    model: str
    pipeline: str | None
    render: Render

    def __call__(self, reviews: Sequence[Review]) -> tuple[int, bytes]:
        tagger = load_tagger(self.model, self.pipeline)
        model = Model(tagger.name, tagger.version)
        found = zip(reviews, tagger.tag_many(review.text for review in reviews), strict=True)
        return len(reviews), self.render([labelled_event(review, labels, model) for review, labels in found])


def run(job: Job, reviews: Iterable[Review], workers: int | None, idle: Idle) -> Iterator[tuple[int, bytes]]:
    """Yield each chunk's size and output. All rows before a bad one come out before its error.

    While `idle` says that the next review is not there yet, nothing is held back for it.
    """
    failure: list[DataError] = []
    chunks = _chunks(_until_failure(reviews, failure), idle)
    yield from map(job, islice(chunks, _CHUNKS_ALONE))
    if following := next(chunks, None):
        from joblib import cpu_count  # It honours a container's CPU limit.

        chunks, workers = chain([following], chunks), workers or cpu_count()
        yield from _in_processes(job, chunks, workers, idle) if workers > 1 else map(job, chunks)
    if failure:
        raise failure[0]


def _until_failure(reviews: Iterable[Review], failure: list[DataError]) -> Iterator[Review]:
    try:
        yield from reviews
    except DataError as error:
        failure.append(error)


def _chunks(reviews: Iterable[Review], idle: Idle) -> Iterator[list[Review]]:
    """The first review goes alone, so that the first label comes at once."""
    chunk: list[Review] = []
    characters = _CHUNK_CHARACTERS
    for review in reviews:
        chunk.append(review)
        characters += len(review.text)
        if characters >= _CHUNK_CHARACTERS or len(chunk) == _CHUNK_REVIEWS or idle():
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _in_processes(
    job: Job, chunks: Iterator[list[Review]], workers: int, idle: Idle
) -> Iterator[tuple[int, bytes]]:
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(workers, context, initializer=_follow_parent)
    pending: deque[Future[tuple[int, bytes]]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(job, chunk))
            while pending and (len(pending) > 2 * workers or pending[0].done() or idle()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise AbsaError(
            "A worker process was killed, perhaps for memory. Try fewer with --workers."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
