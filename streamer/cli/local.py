"""`absa local`"""

from pathlib import Path

import click

from streamer.cli.options import with_settings
from streamer.settings import PORT, Settings


@click.command("local")
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="ABSA_LOCAL_DIR",
    help="Where the data stays.  [default: your user data folder]",
)
@click.option("--kafka-port", type=PORT, default=9092, show_default=True, help="0 takes any free port.")
@click.option("--redis-port", type=PORT, default=6379, show_default=True, help="0 takes any free port.")
@with_settings("logs")
def command(settings: Settings, folder: Path | None, kafka_port: int, redis_port: int) -> None:
    """Run Apache Kafka and Redis on loopback until Ctrl-C.

    Whatever is missing (Java, Maven, Redis, Kafka) is fetched into your cache folder the first time.
    Once both answer, the settings that reach them are printed.
    """
    import structlog
    from platformdirs import user_data_path

    from streamer.local import local_servers
    from streamer.local.programs import LocalError
    from streamer.stopping import stop_on_signals

    folder = folder or user_data_path("absa-streamer") / "local"
    structlog.get_logger().info("starting Kafka and Redis", data=str(folder))
    with local_servers(folder, kafka_port, redis_port) as servers:
        stop = stop_on_signals()
        click.echo(servers.variables())
        structlog.get_logger().info("ready; Ctrl-C stops both")
        while not stop.wait(0.5):
            for server in servers:
                if server.child.exit_code is not None:
                    raise LocalError(f"{server.name} has stopped; see {server.log}.")
