"""Matrix versions in Redis. Each is immutable, and one key says which is live."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import msgspec
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from absa_model.errors import ModelError
from streamer.errors import SettingsError, StoreError, StoreRefused
from streamer.events import Model
from streamer.settings import Settings

if TYPE_CHECKING:
    from absa_model.matrix import Matrix

FORMAT = 1
_CHUNK_BYTES = 2**20  # Redis serves one command at a time, so a large matrix goes in pieces.
_UPLOAD_SECONDS = 600


class Store:
    """One deployment's keys. Methods raise `StoreError` when Redis fails, and never retry."""

    def __init__(self, settings: Settings) -> None:
        self.prefix = f"absa:{quote(settings.group, safe='')}:v{FORMAT}:"
        try:
            # redis-py would repeat a command after a timeout, and so could apply it twice.
            self.redis: Any = redis.Redis.from_url(
                settings.redis_url,
                password=settings.redis_password,
                retry=Retry(NoBackoff(), 0),
                socket_connect_timeout=2,
                socket_timeout=5,
            )
            self.redis.connection_pool.connection_class(**self.redis.get_connection_kwargs())
        except (ValueError, TypeError, redis.RedisError):
            # The library's message may quote part of a password.
            raise SettingsError(
                "--redis-url must look like redis://user:password@host:6379/0 (rediss:// for TLS), with "
                "only redis-py's options after a '?' and any special characters percent-encoded."
            ) from None

    def key(self, *parts: str) -> str:
        return self.prefix + ":".join(parts)

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            # An error from a pipeline starts by quoting the command, whose data may be review text.
            cause = "Redis: " + str(error).rpartition("of pipeline caused error: ")[2]
            denied = isinstance(error, redis.AuthenticationError | redis.exceptions.NoPermissionError)
            if denied or "CERTIFICATE" in cause:
                raise StoreRefused(f"{cause} Check --redis-url and --redis-password.") from error
            if isinstance(error, redis.ConnectionError):
                cause += " Check --redis-url, or start one with `absa local`."
            raise StoreError(cause) from error

    def put(self, matrix: "Matrix") -> None:
        """Store a version. It appears whole or not at all, and replaces a damaged copy."""
        self.place(self.key("matrix", matrix.version), matrix.to_bytes())

    def place(self, key: str, data: bytes) -> None:
        upload = self.upload(data)
        with self.translated():
            self.redis.pipeline().rename(upload, key).persist(key).execute()

    def upload(self, data: bytes) -> str:
        """Write `data` under a key that soon expires unless it is renamed, and return that key."""
        upload = self.key("upload", uuid.uuid4().hex)
        with self.translated():
            for start in range(0, len(data), _CHUNK_BYTES):
                step = self.redis.pipeline()
                step.rpush(upload, data[start : start + _CHUNK_BYTES]).expire(
                    upload, _UPLOAD_SECONDS
                ).execute()
        return upload

    def download(self, key: str) -> bytes | None:
        with self.translated():
            count = self.redis.llen(key) if self.redis.type(key) == b"list" else 0
            chunks = [self.redis.lindex(key, index) for index in range(count)]
        return None if not chunks or None in chunks else b"".join(chunks)

    def holds(self, version: str) -> bool:
        with self.translated():
            return bool(self.redis.exists(self.key("matrix", version)))

    def fetch(self, version: str) -> "Matrix":
        """Raises `ModelError` if the version is missing or damaged."""
        from absa_model.matrix import Matrix  # It loads spaCy, which readers of the status do not need.

        if (data := self.download(self.key("matrix", version))) is None:
            raise ModelError(f"Redis does not hold the matrix of version {version}.")
        matrix = Matrix.from_bytes(data)
        if matrix.version != version:
            raise ModelError(f"The matrix stored as version {version} is another one.")
        return matrix

    def drop(self, version: str) -> None:
        with self.translated():
            self.redis.unlink(self.key("matrix", version))

    def publish(self, matrix: "Matrix") -> None:
        self.put(matrix)
        self.set_live(matrix.version)

    def set_live(self, version: str) -> None:
        with self.translated():
            self.redis.set(self.key("live"), version)

    def live_version(self) -> str | None:
        """None until something is published, and after a wipe. Taggers then keep the model that they have."""
        with self.translated():
            version = self.redis.get(self.key("live"))
        return version.decode(errors="replace") if version else None

    def remember_topic(self, name: str, topic_id: str) -> str:
        """Record the id of a topic that the deployment reads, and return the one that it read before."""
        with self.translated():
            before = self.redis.set(self.key("topic", name), topic_id, get=True)
        return str(before.decode(errors="replace")) if before else topic_id

    def seed(self, matrix: "Matrix") -> Model:
        """Record `matrix` as the deployment's base unless it has one, and return the base."""
        ours = Model(matrix.name, matrix.version)
        if self.base() in (None, ours) and not self.holds(matrix.version):
            self.put(matrix)
        with self.translated():
            self.redis.set(self.key("base"), msgspec.json.encode(ours), nx=True)
        return self.base() or ours

    def base(self) -> Model | None:
        with self.translated():
            stored = self.redis.get(self.key("base"))
        try:
            return msgspec.json.decode(stored, type=Model) if stored else None
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None
