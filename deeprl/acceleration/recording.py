"""The kernels that one call of a function ran, backward pass and optimiser included."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

from deeprl.acceleration.kernels import Interception, Operation

_READS = {"numpy", "tolist", "__array__", "__dlpack__"}


class Recording(Interception):
    """Each kernel is bound to the very tensors that it used, so a view needs no kernel."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._device = device
        self.operations: list[Operation] = []
        self.generators: dict[int, torch.Generator] = {}
        self.outline: list[Any] = []
        """The operations with all their arguments but the tensors' contents."""
        self.flaw: str | None = None
        """Why running the kernels again would not do what calling the function again does."""

    def of(self, function: Callable[[], Any]) -> Any:
        with _HostReads(self), self:
            return function()

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        result = op(*args, **kwargs)
        if op.namespace == "profiler":
            return result
        inputs = tree_leaves((args, kwargs))
        tensors = [x for x in inputs if isinstance(x, Tensor)]
        outputs = [x for x in tree_leaves(result) if isinstance(x, Tensor)]
        self.flaw = self.flaw or self._flaw(op, tensors, outputs)
        self.outline.append([op, *map(self._described, inputs)])
        operation = Operation(op, args, kwargs, result)
        if not self.flaw and (operation.writes or not _only_views(tensors, outputs)):
            # Aliases, since the function may go on to reshape the originals in place.
            self.operations.append(tree_map_only(Tensor, Tensor.detach, operation))
        return result

    def _flaw(self, op: Any, tensors: list[Tensor], outputs: list[Tensor]) -> str | None:
        if op is torch.ops.aten.lift_fresh.default:
            return "it makes a tensor from Python or NumPy data"
        masks = any(x.dtype in (torch.bool, torch.uint8) for x in tensors[1:])
        if op is torch.ops.aten.index.Tensor and not masks:
            return None
        if {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(op.tags):
            return f"it depends on a tensor's values in {op}"
        if op._schema.is_mutable and not _only_views(tensors, outputs):
            return f"it both changes a tensor and makes one in {op}"
        if any(x.device.type != self._device.type for x in outputs):
            return f"it leaves {self._device} in {op}"
        return None

    def _described(self, value: Any) -> Any:
        if isinstance(value, torch.Generator):
            identity = value._cdata  # type: ignore[attr-defined]
            self.generators[identity] = value
            return identity
        return (value.shape, value.dtype) if isinstance(value, Tensor) else repr(value)


class _HostReads(TorchFunctionMode):
    """These ways to read a tensor run no kernel, so the recording would not see them."""

    def __init__(self, recording: Recording) -> None:
        super().__init__()
        self._recording = recording

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if (name := getattr(function, "__name__", "")) in _READS:
            self._recording.flaw = f"it calls {name}() on a tensor"
        return function(*args, **kwargs or {})


def _only_views(inputs: list[Tensor], outputs: list[Tensor]) -> bool:
    memory = {x.untyped_storage()._cdata for x in inputs}
    return all(x.untyped_storage()._cdata in memory for x in outputs)
