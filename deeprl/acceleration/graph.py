"""Record a function's kernels once, then replay them without its Python."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any, Generic, TypeVar

import torch

from deeprl.acceleration.recording import Recording

T = TypeVar("T")


class Graph(Generic[T]):
    """Calls `function`, which takes its inputs from tensors that are updated in place.

    After a few calls it is replayed instead: as a CUDA graph on a GPU, and on a CPU as a flat list
    of the same kernels, with the same bits as a result. Each replay overwrites the last result.

    A function that cannot be replayed is simply called, and `refusal` says why: it reads a tensor
    in Python, does not do the same twice, or an attribute changes in one of the user's own
    objects among `components`.
    """

    def __init__(
        self,
        function: Callable[[], T],
        device: torch.device,
        components: Iterable[Any] = (),
        enabled: bool = True,
    ) -> None:
        self._function, self._device = function, device
        self._watched = [x for x in components if _is_foreign(x) and hasattr(x, "__dict__")]
        self.refusal = None if enabled else "graphs are off"
        self.reset()

    @property
    def replaying(self) -> bool:
        return self._replay is not None

    def reset(self) -> None:
        """Record anew, because tensors that the function uses may have been replaced."""
        self._replay: Callable[[], T] | None = None
        self._attributes: list[Any] | None = None
        self._outline: list[Any] | None = None

    def __call__(self) -> T:
        if self._watched and self._attributes is not None and not self.refusal:
            self._check_attributes(self._attributes)
        if self._replay is not None:
            return self._replay()
        if self.refusal:
            return self._function()
        if self._attributes is None:
            result = self._function()  # the first call may set things up
            self._attributes = _attributes(self._watched)
            return result
        return self._record()

    def _record(self) -> T:
        recording = Recording(self._device)
        result = recording.of(self._function)
        if recording.flaw:
            self.refusal = recording.flaw
        elif self._outline is None:
            self._outline = recording.outline
        elif self._outline != recording.outline:
            self.refusal = "it does not run the same operations each time"
        elif self._device.type == "cuda":
            self._replay = lambda: self._capture(recording.generators.values())
        else:
            self._replay = lambda: _run(recording.kernels, result)
        return result

    def _capture(self, generators: Iterable[torch.Generator]) -> T:
        graph = torch.cuda.CUDAGraph()
        for generator in generators:
            graph.register_generator_state(generator)  # or each replay would draw the same noise
        with torch.cuda.device(self._device), torch.cuda.graph(graph):
            result = self._function()
        self._replay = lambda: _run([graph.replay], result)
        return self._replay()  # capturing ran nothing

    def _check_attributes(self, before: list[Any]) -> None:
        now = _attributes(self._watched)
        if len(now) != len(before) or not all(map(_same, now, before)):
            self.refusal, self._replay = "an attribute of a component changed", None


def _run(kernels: list[Callable[[], Any]], result: T) -> T:
    with torch.inference_mode():
        for kernel in kernels:
            kernel()
    return result


def _is_foreign(component: Any) -> bool:
    return type(component).__module__.partition(".")[0] not in ("deeprl", "torch")


def _attributes(components: list[Any]) -> list[Any]:
    def opened(value: Any) -> Iterable[Any]:
        if isinstance(value, dict):
            return value.values()
        return value if isinstance(value, list | set) else (value,)

    return list(chain.from_iterable(opened(x) for c in components for x in vars(c).values()))


def _same(now: Any, before: Any) -> bool:
    return now is before or (type(now) is type(before) is float and now == before)
