"""Stores a structure that holds arrays as one checksummed safetensors file."""

import hashlib
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from absa_model.errors import ModelError

FORMAT = 1

T = TypeVar("T")


def pack(value: object) -> bytes:
    arrays: dict[str, NDArray[Any]] = {}

    def set_aside(array: NDArray[Any]) -> str:
        name = f"array{len(arrays)}"
        arrays[name] = np.ascontiguousarray(array)
        return name

    arrays["json"] = np.frombuffer(msgspec.json.encode(value, enc_hook=set_aside), np.uint8)
    arrays["format"] = np.array([FORMAT])
    return bytes(save({**arrays, "sha256": np.frombuffer(_digest(arrays), np.uint8)}))


def unpack(data: bytes, kind: type[T]) -> T:
    what = kind.__name__.lower()
    try:
        arrays = load(data)
        if arrays.pop("sha256").tobytes() != _digest(arrays):
            raise ValueError("its checksum does not match")
        require_format(int(arrays["format"][0]), f"The {what}")
        return msgspec.json.decode(arrays["json"].tobytes(), type=kind, dec_hook=lambda _, name: arrays[name])
    except (SafetensorError, msgspec.DecodeError, KeyError, ValueError, TypeError) as error:
        raise ModelError(f"The stored {what} is damaged: {error}.") from error


def require_format(found: int, what: str) -> None:
    if found != FORMAT:
        raise ModelError(f"{what} has format {found} and this release reads {FORMAT}: upgrade absa-streamer.")


def _digest(arrays: dict[str, NDArray[Any]]) -> bytes:
    digest = hashlib.sha256()
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.str} {array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.digest()
