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

from deeprl.runs.files import FORMAT_VERSION, check_format, reading, write_atomically

_TREE, _CHECKSUM = "__tree__", "__crc32__"


def _refuse(value: Any) -> Any:
    raise TypeError(f"State cannot hold a {type(value).__name__}.")


def write_state(path: Path, state: Any, other: Callable[[Any], Any] = _refuse) -> None:
    write_atomically(path, encode({"format_version": FORMAT_VERSION, "state": state}, other))


def read_state(path: Path, other: Callable[[Any], Any] = _refuse) -> Any:
    with reading(path):
        stored = decode(path.read_bytes(), other)
        check_format(stored["format_version"], path)
        return stored["state"]


def encode(state: Any, other: Callable[[Any], Any] = _refuse) -> bytes:
    """`other` gives a JSON stand-in for any value that is neither plain nor an array."""
    tensors: dict[str, Tensor] = {}

    def pack(value: Any, path: str) -> Any:
        if isinstance(value, dict):
            pairs = value.items()
            return {"dict": [[pack(key, ""), pack(part, f"{path}/{key}")] for key, part in pairs]}
        if isinstance(value, list | tuple):
            kind = "list" if isinstance(value, list) else "tuple"
            return {kind: [pack(part, f"{path}/{index}") for index, part in enumerate(value)]}
        if isinstance(value, np.ndarray):
            tensors[path] = torch.from_numpy(value.copy())
            return {"array": path}
        if isinstance(value, Tensor):
            tensors[path] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
            return {"tensor": path}
        if isinstance(value, np.generic):
            return value.item()
        return value if isinstance(value, int | float | str | None) else {"other": other(value)}

    text = json.dumps(pack(state, ""))
    tensors[_TREE] = torch.frombuffer(bytearray(text.encode()), dtype=torch.uint8)
    tensors[_CHECKSUM] = torch.tensor(_checksum(tensors))
    return safetensors.torch.save(tensors)


def decode(data: bytes, other: Callable[[Any], Any] = _refuse) -> Any:
    tensors = safetensors.torch.load(data)
    if tensors.pop(_CHECKSUM) != _checksum(tensors):
        raise ValueError("its checksum does not match")

    def unpack(node: Any) -> Any:
        match node:
            case {"dict": pairs}:
                return {unpack(key): unpack(part) for key, part in pairs}
            case {"list": parts}:
                return [unpack(part) for part in parts]
            case {"tuple": parts}:
                return tuple(unpack(part) for part in parts)
            case {"array": path}:
                return tensors[path].numpy()
            case {"tensor": path}:
                return tensors[path]
            case {"other": stand_in}:
                return other(stand_in)
        return node

    return unpack(json.loads(tensors[_TREE].numpy().tobytes()))


def _checksum(tensors: dict[str, Tensor]) -> int:
    crc = 0
    for name, tensor in sorted(tensors.items()):
        crc = zlib.crc32(f"{name} {tensor.dtype} {list(tensor.shape)}".encode(), crc)
        if tensor.numel():
            crc = zlib.crc32(tensor.reshape(-1).view(torch.uint8).numpy().data, crc)
    return crc
