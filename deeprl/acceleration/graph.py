"""Record a function's kernels once, then rerun them without its Python."""

import gc
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Number
from typing import Any

import torch

from deeprl.acceleration.kernels import Kernel, as_kernel
from deeprl.acceleration.recording import Recording
from deeprl.parts.attributes import own_attributes
from deeprl.parts.ownership import is_users

_OFF = "graphs are off"
_HOOKS = "_forward_pre_hooks", "_forward_hooks", "_backward_pre_hooks", "_backward_hooks"


class Graph[T]:
    """Calls `function`, which takes its inputs from tensors that are updated in place.

    After a few calls it is rerun from a recording instead: as a CUDA graph on a GPU, and on a CPU
    as a flat list of the same kernels, with the same bits as a result. Each rerun overwrites the
    last result.

    A function that cannot be recorded is simply called, and `refusal` says why: it reads a tensor
    in Python, it does not do the same twice, or one of the `components` whose code it runs is a
    user's and does not say `recordable = True`. `enabled=None` means on a CPU only.
    """

    def __init__(
        self,
        function: Callable[[], T],
        device: torch.device,
        components: Sequence[Any] = (),
        enabled: bool | None = True,
    ) -> None:
        self._function, self._device = function, device
        self._components = [x for x in components if getattr(x, "runs_in_graphs", True)]
        self._users_parts = list(filter(is_users, self._components))
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        enabled = device.type == "cpu" if enabled is None else enabled
        self.refusal = None if enabled else _OFF
        self.reset()

    @property
    def recorded(self) -> bool:
        return self._rerun is not None

    def notes(self, subject: str) -> list[str]:
        """What to tell the user, if a graph was wanted and refused."""
        refused = self.refusal not in (None, _OFF)
        return [f"{subject} runs without a graph, and so slower: {self.refusal}."] * refused

    def reset(self) -> None:
        """Record anew, because tensors that the function uses may have been replaced."""
        self._rerun: Callable[[], T] | None = None
        self._called = False
        self._outline: list[Any] | None = None
        self._constants: list[tuple[Any, str, Any]] = []

    def __call__(self) -> T:
        for part, name, value in self._constants:
            if not _is_same(getattr(part, name), value):
                self.reset()
                self.refusal = f"{type(part).__name__}.{name} changed, and not in place in a tensor"
                break
        if self._rerun is not None:
            return self._rerun()
        if self.refusal:
            return self._function()
        with _beside_current(self._stream):  # CUDA must warm up on the stream that it captures
            if not self._called:  # the first call may set things up
                self._called, self.refusal = True, _unknown_code(self._components)
                return self._function()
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
        elif self._device.type == "cuda" and recording.operations:  # CUDA warns of an empty graph
            self._rerun = lambda: self._capture(recording.generators.values())
        else:
            kernels = list(map(as_kernel, recording.operations))
            self._keep(kernels, result)
        return result

    def _capture(self, generators: Iterable[torch.Generator]) -> T:
        gc.collect()  # freeing an earlier graph in mid-capture would void this one
        with torch.cuda.device(self._device):
            graph = torch.cuda.CUDAGraph()
            for generator in generators if torch.__version__ < "2.14" else ():
                graph.register_generator_state(generator)  # or each rerun would repeat its noise
            # Other threads, such as those of a user's environment, may go on using the GPU.
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                result = self._function()
        self._keep([graph.replay], result)
        return self()  # capturing ran nothing

    def _keep(self, kernels: list[Kernel], result: T) -> None:
        self._rerun = lambda: _run(kernels, result)
        # The recording has these built in, so it is void once a schedule sets one anew.
        self._constants = [
            (part, name, value)
            for part in self._users_parts
            for name, value in own_attributes(part).items()
            if isinstance(value, Number | str | torch.Tensor | None)
        ]


class Graphs(dict[str, Graph[Any]]):
    """An agent's graphs, by name."""

    def reset(self) -> None:
        for graph in self.values():
            graph.reset()


@contextmanager
def _beside_current(stream: torch.cuda.Stream | None) -> Iterator[None]:
    """Runs the block on `stream`, in order with the work before and after it."""
    if stream is None:
        yield
        return
    current = torch.cuda.current_stream(stream.device)
    stream.wait_stream(current)
    try:
        with torch.cuda.stream(stream):
            yield
    finally:
        current.wait_stream(stream)


def _unknown_code(components: Sequence[Any]) -> str | None:
    """A rerun would skip its Python, in which anything may happen once in a while."""
    for component in components:
        hooks = [hook for name in _HOOKS for hook in getattr(component, name, {}).values()]
        for code in component, *hooks:
            owner = getattr(code, "__self__", code)  # of a bound method
            if is_users(owner) and not getattr(owner, "recordable", False):
                name = getattr(owner, "__name__", type(owner).__name__)
                return f"{name} does not set recordable = True"
    return None


def _is_same(new: Any, old: Any) -> bool:
    return new is old or (isinstance(new, Number) and isinstance(old, Number) and new == old)


def _run[T](kernels: list[Kernel], result: T) -> T:
    with torch.inference_mode():
        for kernel in kernels:
            kernel()
    return result
