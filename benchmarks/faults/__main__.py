"""python -m benchmarks.faults FOLDER"""

import json
import random
import sys
from collections import Counter
from pathlib import Path

import click

from benchmarks.faults.injections import MIX
from benchmarks.faults.run import run
from streamer import logs
from streamer.settings import Settings
from streamer.stopping import stop_on_signals


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("--seed", default=0, show_default=True)
@click.option("--only", multiple=True, type=click.Choice(list(MIX)), help="Just these faults, in this order.")
@click.option(
    "--guarantee", default="exactly-once", help="With at-least-once, the audit should find doubles."
)
@click.option(
    "--session-seconds", default=10, show_default=True, help="The session and transaction timeouts."
)
def main(folder, seed, only, guarantee, session_seconds):
    """Inject 200 faults into three brokers, Redis and three workers. Data and logs stay in a new FOLDER.

    Ctrl-C ends the run after the current fault, and audits what was done.
    """
    if folder.exists():
        raise click.UsageError(f"{folder} exists; name a new folder.")
    logs.configure(Settings())
    plan = list(Counter(MIX).elements())
    random.Random(seed).shuffle(plan)
    report = run(
        folder,
        only or plan,
        seed=seed,
        guarantee=guarantee,
        session_seconds=session_seconds,
        stop=stop_on_signals(),
    )
    print(json.dumps(report, indent=2))
    sys.exit(any(report["breaches"].values()))


if __name__ == "__main__":
    main()
