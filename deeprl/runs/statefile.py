"""State trees as safetensors: the arrays under their paths, the rest as JSON, and a checksum."""

import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from deeprl.errors import UserError
from deeprl.runs.files import FORMAT_VERSION, check_format, reading, write_atomically
from deeprl.runs.migrations import Kind, upgraded

_TREE, _CHECKSUM = "__tree__", "__crc32__"


def refuse(value: Any) -> Any:
    raise UserError(
        f"A checkpoint cannot hold a {type(value).__name__}. A state_dict() may have numbers, "
        "text, arrays and tensors, in lists, tuples and dicts."
    )


def write_state(path: Path, state: Any, other: Callable[[Any], Any] = refuse) -> None:
    write_atomically(path, encode({"format_version": FORMAT_VERSION, "state": state}, other))


def read_state(path: Path, kind: Kind, other: Callable[[Any], Any] = refuse) -> Any:
    with reading(path):
        stored = decode(path.read_bytes(), other)
        check_format(stored["format_version"], path)
        return upgraded(kind, stored["state"], stored["format_version"])


def encode(state: Any, other: Callable[[Any], Any] = refuse) -> bytes:
    """`other` gives a JSON stand-in for any value that is neither plain nor an array."""
    tensors: dict[str, Tensor] = {}
    text = json.dumps(_pack(state, "", tensors, other))
    tensors[_TREE] = torch.frombuffer(bytearray(text.encode()), dtype=torch.uint8)
    tensors[_CHECKSUM] = torch.tensor(_checksum(tensors))
    return safetensors.torch.save(tensors)


def decode(data: bytes, other: Callable[[Any], Any] = refuse) -> Any:
    tensors = safetensors.torch.load(data)
    if tensors.pop(_CHECKSUM) != _checksum(tensors):
        raise ValueError("its checksum does not match")
    return _unpack(json.loads(tensors[_TREE].numpy().tobytes()), tensors, other)


# Not closures: one that calls itself is a cycle, which would keep every segment in memory until
# the next garbage collection.
def _pack(value: Any, path: str, tensors: dict[str, Tensor], other: Callable[[Any], Any]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, int | float | str | None):
        return value
    if isinstance(value, np.ndarray):
        tensors[path] = torch.from_numpy(value.copy())
        return {"array": path}
    if isinstance(value, Tensor):
        tensors[path] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
        return {"tensor": path}
    if isinstance(value, dict):
        parts = [_pack(part, f"{path}/{key}", tensors, other) for key, part in value.items()]
        return {"keys": [_pack(key, path, tensors, other) for key in value], "values": parts}
    if isinstance(value, list | tuple):
        parts = [_pack(part, f"{path}/{i}", tensors, other) for i, part in enumerate(value)]
        return parts if isinstance(value, list) else {"tuple": parts}
    return {"other": other(value)}


def _unpack(node: Any, tensors: dict[str, Tensor], other: Callable[[Any], Any]) -> Any:
    match node:
        case list():
            return [_unpack(part, tensors, other) for part in node]
        case {"keys": keys, "values": values}:
            return dict(zip(*_unpack([keys, values], tensors, other), strict=True))
        case {"tuple": parts}:
            return tuple(_unpack(parts, tensors, other))
        case {"array": path}:
            return tensors[path].numpy()
        case {"tensor": path}:
            return tensors[path]
        case {"other": stand_in}:
            return other(stand_in)
    return node


def _checksum(tensors: dict[str, Tensor]) -> int:
    crc = 0
    for name, tensor in sorted(tensors.items()):
        crc = zlib.crc32(f"{name} {tensor.dtype} {list(tensor.shape)}".encode(), crc)
        if tensor.numel():
            crc = zlib.crc32(tensor.reshape(-1).view(torch.uint8).numpy().data, crc)
    return crc
