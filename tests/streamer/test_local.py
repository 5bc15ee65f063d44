"""`absa local`, as a process."""

import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from streamer.broker import create_service_topics, read_to_end
from streamer.settings import Settings
from streamer.store import Store
from tests.services import ABSA, absa, produce, wait_for


@contextmanager
def local(folder):
    command = [*ABSA, "local", "--dir", str(folder), "--kafka-port", "0", "--redis-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = dict(process.stdout.readline().strip().split("=") for _ in range(2))
            yield (
                process,
                Settings(
                    kafka_bootstrap=printed["ABSA_KAFKA_BOOTSTRAP"], redis_url=printed["ABSA_REDIS_URL"]
                ),
            )
        finally:
            process.kill()


def servers_of(process):
    """The process groups that it started."""
    return {int(pid) for pid, parent, *_ in process_table() if int(parent) == process.pid}


def alive_in(groups):
    return [
        pid for pid, _, group, state in process_table() if int(group) in groups and not state.startswith("Z")
    ]


def process_table():
    return [
        line.split()
        for line in subprocess.check_output(["ps", "-Ao", "pid=,ppid=,pgid=,stat="], text=True).splitlines()
    ]


def test_data_outlasts_a_restart_and_no_process_outlasts_its_parent(tmp_path):
    folder = tmp_path / "my données"
    with local(folder) as (process, settings):
        create_service_topics(settings)
        produce(settings, [b"kept"])
        Store(settings).set_live("kept")
        assert "Other servers are using" in absa(Settings(), "local", "--dir", folder).stderr
        groups = servers_of(process)
        assert len(groups) == 2
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        wait_for(lambda: not alive_in(groups), "the servers to end")

    with local(folder) as (process, settings):
        assert [each.value for each in read_to_end(settings, settings.input_topic)] == [b"kept"]
        assert Store(settings).live_version() == "kept"
        groups = servers_of(process)
        assert alive_in(groups)
        process.kill()
        wait_for(lambda: not alive_in(groups), "the servers to end")


@pytest.mark.parametrize(
    ("taken", "free"), [("--kafka-port", "--redis-port"), ("--redis-port", "--kafka-port")]
)
def test_a_port_in_use_is_named(tmp_path, taken, free):
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = squatter.getsockname()[1]
        result = absa(Settings(log_level="error"), "local", "--dir", tmp_path, taken, port, free, 0)
    assert (result.returncode, result.stderr) == (
        1,
        f"Error: Port {port}: Address already in use. Set {taken}.\n",
    )
