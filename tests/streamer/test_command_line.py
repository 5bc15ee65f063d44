"""The frame that every command shares."""

import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from streamer.cli import COMMANDS, main
from streamer.cli.options import with_settings
from streamer.settings import Settings


def settings_from(arguments, variables):
    found = []
    command = click.command("probe")(
        with_settings("kafka", "topics")(lambda settings: found.append(settings))
    )
    CliRunner().invoke(command, arguments, env=variables, catch_exceptions=False)
    return found[0]


def test_a_flag_wins_over_its_variable():
    settings = settings_from(["--group", "flag"], {"ABSA_GROUP": "variable", "ABSA_PARTITIONS": "3"})
    assert (settings.group, settings.partitions) == ("flag", 3)


def test_settings_survive_the_trip_to_a_child_process():
    settings = Settings(group="g", kafka_option=("a=1", "b=2"), kafka_connect_seconds=0.5)
    assert settings_from([], settings.environment()) == settings


def test_a_secret_comes_from_a_file_and_stays_out_of_the_repr(tmp_path):
    (tmp_path / "secret").write_text("hunter2 \r\n")
    settings = settings_from([], {"ABSA_KAFKA_PASSWORD_FILE": str(tmp_path / "secret")})
    assert settings.kafka_password == "hunter2 "
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_that_shows_no_secret(name):
    secrets = {"ABSA_KAFKA_PASSWORD": "hunter2", "ABSA_REDIS_URL": "redis://:hunter2@localhost"}
    result = CliRunner().invoke(main, [name, "--help"], env=secrets)
    assert (result.exit_code, "Usage:" in result.output, "hunter2" in result.output) == (0, True, False)


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "streamer", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"spacy", "numpy", "kafka", "redis", "rich"}


def test_topics_that_would_feed_each_other_are_refused():
    result = CliRunner().invoke(main, ["run", "--output-topic", "reviews"])
    assert (result.exit_code, "different names" in result.output) == (1, True)
