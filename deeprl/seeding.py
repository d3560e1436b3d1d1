"""Independent random streams from one seed."""

import random
from hashlib import sha256


def derive_seed(seed: int, *purpose: str | int) -> int:
    """A 63-bit seed for one purpose, unrelated to that of any other seed or purpose."""
    return int.from_bytes(sha256(repr((seed, *purpose)).encode()).digest()[:8]) >> 1


class Random(random.Random):
    """Python's generator, the fastest for single draws, with state that a checkpoint can hold."""

    def state_dict(self) -> dict[str, list[int]]:
        return {"mersenne_twister": list(self.getstate()[1])}

    def load_state_dict(self, state: dict[str, list[int]]) -> None:
        self.setstate((self.VERSION, tuple(state["mersenne_twister"]), None))
