"""What the commands show a person: notes, progress and tables."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import click

from absa_model.progress import Progress

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_SECONDS_BEFORE_PROGRESS = 0.5
_SECONDS_BETWEEN_FRAMES = 0.1
_SECONDS_BETWEEN_LINES = 5.0


def printable(text: str) -> str:
    """Put a space for each character that a terminal would obey. Offsets stay as they are."""
    return _CONTROL.sub(" ", text)


def note(message: str) -> None:
    click.echo(printable(message), err=True)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, numeric: range = range(0)
) -> None:
    """Print to standard output. The columns in `numeric` are aligned to the right."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = [
        Column(Text(printable(name)), justify="right" if at in numeric else "left", overflow="fold")
        for at, name in enumerate(header)
    ]
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as captured:
        console.print(table)
    click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def progress() -> Iterator[Progress]:
    """Report on standard error: a bar on a terminal, a line now and then elsewhere. Quick work shows none."""
    interactive = sys.stderr.isatty()
    pause = _SECONDS_BETWEEN_FRAMES if interactive else _SECONDS_BETWEEN_LINES
    due = time.monotonic() + _SECONDS_BEFORE_PROGRESS

    with _bar() if interactive else _lines() as show:

        def report(stage: str, done: int, total: int | None) -> None:
            nonlocal due
            if time.monotonic() >= due:
                show(stage, done, total)
                due = time.monotonic() + pause

        yield report


def _amount(done: int, total: int | None) -> str:
    return f"{done:,} of {total:,}" if total else f"{done:,}"


@contextmanager
def _lines() -> Iterator[Progress]:
    yield lambda stage, done, total: note(f"{stage}: {_amount(done, total)}")


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import BarColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    # No thread of its own, since `absa tag` forks.
    columns = ("{task.description}", BarColumn(), "{task.fields[amount]}", TimeElapsedColumn())
    bar = Bar(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    )
    task = bar.add_task("", total=None, amount="")

    def show(stage: str, done: int, total: int | None) -> None:
        bar.update(task, description=stage, completed=done, total=total, amount=_amount(done, total))
        bar.start()
        bar.refresh()

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
