"""The `absa` command. A command's module is imported only when it runs, so that `--help` is quick."""

import importlib
import os
from typing import Any

import click

from absa_model.errors import AbsaError

# Each name is a module of this package (dashes as underscores) that defines `command`.
COMMANDS = {
    "demo": "See it all work: local servers, the service, the dashboard and sample reviews.",
    "local": "Run Apache Kafka and Redis on this machine.",
    "run": "Run the service: reviews in from Kafka, labelled events out.",
    "send": "Publish a file's rows as reviews or as feedback.",
    "dashboard": "Serve a live page of what reviewers say, where labels can be corrected.",
    "tag": "Label a file or a text, with no services.",
    "train": "Make a model from labelled reviews, or from a few words per category.",
    "evaluate": "Score a model on labelled reviews.",
    "discover": "Propose categories from unlabelled reviews.",
    "model": "Explain a label; list, publish, roll back or export versions.",
    "dead-letters": "List or replay the records that could not be used.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        # Cores are used by processes. NumPy would start a thread for each of the host's, whatever our limit.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            return super().invoke(ctx)
        except AbsaError as error:
            raise click.ClickException(str(error)) from None
        except click.BadParameter as error:
            raise click.UsageError(error.format_message()) from None  # One line, without the usage.
        except KeyboardInterrupt:
            ctx.exit(130)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="absa-streamer")
def main() -> None:
    """Aspect-based sentiment analysis for review streams on Kafka."""
