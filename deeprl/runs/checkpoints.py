"""Checkpoints that write only what is new.

`state.safetensors` holds everything but the rings of replay, whose rows lie in compressed
segments beside it. It is replaced last, and old segments go only after that, so a kill at any
moment leaves a whole checkpoint.
"""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import zstandard

from deeprl.parts.ring import Ring
from deeprl.runs.files import reading, write_atomically
from deeprl.runs.statefile import decode, encode, read_state, refuse, write_state
from deeprl.trees import Tree, leaves
from deeprl.types import State

_LARGEST_SEGMENT_BYTES = 2**30


@dataclass
class StoredRing:
    folder: Path
    number: int
    spans: list[tuple[int, int]]

    def path(self, span: tuple[int, int]) -> Path:
        return self.folder / f"ring{self.number:d}-{span[0]:d}-{span[1]:d}.zst"

    def chunks(self) -> Iterator[tuple[int, Tree]]:
        for span in self.spans:
            with reading(self.path(span)):
                packed = self.path(span).read_bytes()
                if not 0 < zstandard.frame_content_size(packed) <= _LARGEST_SEGMENT_BYTES:
                    raise ValueError("its size is wrong")
                rows = decode(zstandard.decompress(packed))
            yield span[0], rows

    def caught_up_with(self, ring: Ring) -> "StoredRing":
        spans = [span for span in self.spans if span[1] > ring.count - ring.size]
        for first, rows in ring.chunks(start=spans[-1][1] if spans else 0):
            spans.append((first, first + len(leaves(rows)[0])))
            write_atomically(self.path(spans[-1]), zstandard.compress(encode(rows), level=1))
        return StoredRing(self.folder, self.number, spans)


class Checkpoints:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / "state.safetensors"
        self._rings: dict[int, StoredRing] = {}

    def save(self, state: State) -> None:
        self.folder.mkdir(exist_ok=True)
        rings: dict[int, StoredRing] = {}

        def store(ring: Any) -> Any:
            if not isinstance(ring, Ring):
                refuse(ring)
            number = len(rings)
            before = self._rings.get(number, StoredRing(self.folder, number, []))
            rings[number] = before.caught_up_with(ring)
            return {"ring": number, "spans": rings[number].spans}

        write_state(self.path, state, store)
        self._rings = rings
        needed = {ring.path(span) for ring in rings.values() for span in ring.spans}
        for path in set(self.folder.glob("ring*.zst*")) - needed:
            path.unlink()

    def load(self) -> State | None:
        """The latest state, if any was saved. Its rings are read from disk as they are used."""

        def attach(stand_in: Any) -> StoredRing:
            ring = StoredRing(self.folder, stand_in["ring"], list(map(tuple, stand_in["spans"])))
            self._rings[ring.number] = ring
            return ring

        return read_state(self.path, "checkpoint", attach) if self.path.exists() else None

    def drop_replay(self) -> None:
        """If there is any, the rest of the checkpoint goes too: alone it continues nothing."""
        if any(self.folder.glob("ring*")):
            self.path.unlink(missing_ok=True)
            shutil.rmtree(self.folder)


def check_storable(state: State) -> None:
    encode(state, lambda value: isinstance(value, Ring) or refuse(value))
