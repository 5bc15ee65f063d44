"""The list of versions in Redis, kept short, and the pointer to the live one."""

import time
from collections.abc import Callable

import msgspec

from absa_model.errors import ModelError
from absa_model.matrix import Matrix
from streamer.learning.decisions import Marks, Source, Version
from streamer.learning.status import decoded
from streamer.store import Store

MOST_VERSIONS = 10
MOST_BYTES = 256 * 2**20


def describe(matrix: Matrix, base: str, source: Source, marks: Marks) -> Version:
    return Version(
        name=matrix.name,
        version=matrix.version,
        base=base,
        source=source,
        time=time.time(),
        categories=matrix.categories,
        size=matrix.weights.nbytes + matrix.keys.nbytes,
        marks=marks,
    )


def read_versions(store: Store) -> list[Version]:
    """Oldest first."""
    with store.translated():
        return decoded(store.redis.get(store.key("versions")), list[Version]) or []


def add_version(store: Store, new: Version, matrix: Matrix, held: str | None) -> None:
    """List `new` last, and drop what has no room. The list goes first, so no matrix is orphaned."""
    listed = read_versions(store)
    seeded = store.base()
    spared = {new.version, new.base, held, store.live_version(), seeded.version if seeded else None}
    kept = within_ceiling([*(one for one in listed if one.version != new.version), new], spared)
    dropped = {one.version for one in listed} if listed else _stored_versions(store)
    for version in dropped - {one.version for one in kept} - spared:
        store.drop(version)
    with store.translated():
        store.redis.set(store.key("versions"), msgspec.json.encode(kept))
    if not store.holds(new.version):
        store.put(matrix)


def within_ceiling(versions: list[Version], spared: set[str | None]) -> list[Version]:
    """Self-labelled versions go before any other, so that they never push a correction out of the list."""
    kept = list(versions)
    spare = [one for one in kept if one.version not in spared]
    for one in sorted(spare, key=lambda one: one.source != "stream"):
        if len(kept) > MOST_VERSIONS or sum(each.size for each in kept) > MOST_BYTES:
            kept.remove(one)
    return kept


def make_live(store: Store, version: str, matrix: Callable[[], Matrix], *, verify: bool = False) -> None:
    """With `verify`, read the stored copy back, and replace it if it is damaged."""
    if not (is_sound(store, version) if verify else store.holds(version)):
        store.put(matrix())
    if store.live_version() != version:
        store.set_live(version)


def is_sound(store: Store, version: str) -> bool:
    try:
        store.fetch(version)
    except ModelError:
        return False
    return True


def _stored_versions(store: Store) -> set[str]:
    """Finds the matrices of a list that Redis has evicted."""
    with store.translated():
        keys = store.redis.scan_iter(store.key("matrix", "*"), count=1000)
        return {key.decode(errors="replace").rpartition(":")[2] for key in keys}
