"""Finding Java, Redis and Kafka, and fetching what is missing into the user's cache folder."""

import asyncio
import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path

import structlog
from filelock import FileLock
from platformdirs import user_cache_path

from absa_model.errors import AbsaError

log = structlog.get_logger()

_POM = Path(__file__).with_name("pom.xml")
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


class LocalError(AbsaError):
    """A local server could not be fetched or started."""


def redis_server() -> str:
    return shutil.which("redis-server") or str(_from_conda_forge("redis-server") / "bin/redis-server")


@cache
def java() -> str:
    found = shutil.which("java")
    if found and _java_version(found) >= 17:
        return found
    return str(_from_conda_forge("openjdk=21") / "bin/java")


def kafka_classpath() -> str:
    digest = hashlib.sha256(_POM.read_bytes()).hexdigest()[:12]
    return str(_cached(f"kafka-{digest}", _fetch_kafka) / "*")


def _java_version(program: str) -> int:
    banner = subprocess.run([program, "-version"], capture_output=True, text=True).stderr
    match = re.search(r'version "(\d+)', banner)
    return int(match[1]) if match else 0


def _cached(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder of that name, filled once even when fetches race or are interrupted."""
    folder = user_cache_path("absa-streamer", ensure_exists=True) / name
    with FileLock(f"{folder}.lock"):
        if not (folder / ".complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            log.info("fetching, once", what=name, into=str(folder))
            fill(folder)
            (folder / ".complete").touch()
    return folder


def _fetch_kafka(folder: Path) -> None:
    environment = dict(os.environ)
    maven = shutil.which("mvn")
    if maven is None:
        prefix = _from_conda_forge("maven", "openjdk=21")
        maven, environment["JAVA_HOME"] = str(prefix / "bin/mvn"), str(prefix / "lib/jvm")
    folder.mkdir()
    pom = shutil.copy(_POM, folder)  # Maven writes beside its pom, and ours may be read-only.
    command = [maven, "-B", "-q", "-f", pom, _COPY_JARS, "-DincludeScope=runtime", "-DoutputDirectory=."]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=folder)
    if result.returncode:
        cause = " ".join((result.stdout + result.stderr).replace("[ERROR]", "").partition("->")[0].split())
        raise LocalError(
            "Maven could not fetch Kafka. Behind a proxy, set it in ~/.m2/settings.xml, and give Java its "
            f"certificate with MAVEN_OPTS=-Djavax.net.ssl.trustStore=FILE. Maven said: {cause}"
        )


def _from_conda_forge(package: str, *others: str) -> Path:
    async def install(prefix: Path) -> None:
        import rattler

        try:
            host = rattler.VirtualPackage.detect()
            records = await rattler.solve(["conda-forge"], [package, *others], virtual_packages=host)
            await rattler.install(records, prefix, show_progress=os.isatty(2))
        except Exception as error:  # Its errors share no base class.
            cause = " ".join(str(error).split())
            raise LocalError(f"Cannot fetch {package} from conda-forge; put it on PATH: {cause}") from error

    return _cached(package.replace("=", "-"), lambda prefix: asyncio.run(install(prefix)))
