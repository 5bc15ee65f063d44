"""How long a user waits for each offline command: python -m benchmarks.commands DATA_FOLDER"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click


def seconds(*arguments):
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "streamer", *map(str, arguments)], capture_output=True, check=True)
    return time.monotonic() - started


@click.command(help=__doc__)
@click.argument("data", type=Path)
def main(data):
    reviews, semeval = data / "raw" / "restaurants.csv", data / "semeval14"
    click.echo("| Command | Seconds |\n|---|---|")
    for arguments in (["--help"], ["tag", "--text", "Great pasta."]):
        click.echo(f"| `absa {' '.join(arguments[:2])}` | {min(seconds(*arguments) for _ in range(3)):.2f} |")
    alone, together = seconds("tag", reviews, "--workers", 1), seconds("tag", reviews)
    click.echo(f"| `absa tag`, 10,000 reviews | {together:.0f}; {alone / together:.2f} times one worker |")
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model")
        jobs = {
            "`absa train --preset fast`, 3,000 sentences": [
                *["train", semeval / "restaurants-train.xml", "--preset", "fast", "--out", model]
            ],
            "`absa train`, the same": ["train", semeval / "restaurants-train.xml", "--out", model],
            "`absa evaluate`, 800 sentences": [
                "evaluate",
                semeval / "restaurants-test.xml",
                "--model",
                model,
            ],
            "`absa discover`, 14,675 reviews": [
                *["discover", data / "raw" / "phones.csv", "--out", Path(folder, "categories.toml")]
            ],
        }
        for name, arguments in jobs.items():
            click.echo(f"| {name} | {seconds(*arguments):.0f} |")


if __name__ == "__main__":
    main()
