"""A recorded operation as the cheapest call that repeats it, on the same tensors."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

Kernel = Callable[[], Any]

_aten = torch.ops.aten
# An out= tensor settles these.
_ALLOCATION_OPTIONS = {"dtype", "layout", "device", "pin_memory"}
# The out= forms of these make a new tensor and then copy it.
_COPIES = {_aten._to_copy.default, _aten.clone.default}
_FILLS = {_aten.ones_like.default: 1, _aten.zeros_like.default: 0, _aten.new_zeros.default: 0}


class Operation(NamedTuple):
    op: Any
    args: Any
    kwargs: dict[str, Any]
    result: Any

    @property
    def writes(self) -> bool:
        """Whether it changes the contents of its arguments."""
        return self.op._schema.is_mutable and torch.Tag.inplace_view not in self.op.tags


class Interception(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch would import its compiler, which takes most of a second


def as_kernel(operation: Operation) -> Kernel:
    op, args, kwargs, result = operation
    if operation.writes:
        return _direct(operation)
    if op in _COPIES:
        return partial(result.copy_, args[0])
    if op in _FILLS:
        return partial(result.fill_, _FILLS[op])

    outputs = result if isinstance(result, tuple) else (result,)
    variant = _out_variant(op)
    if variant is not None and all(output is not None for output in outputs):
        names = {argument.name: argument.is_out for argument in variant._schema.arguments}
        outs = dict(zip(filter(names.get, names), outputs, strict=True))
        options = {name: value for name, value in kwargs.items() if name in names}
        return _direct(Operation(variant, args, options | outs, result))

    run = _direct(operation)
    if isinstance(result, Tensor):
        return lambda: result.copy_(run())

    def run_and_copy() -> None:
        for old, new in zip(tree_leaves(result), tree_leaves(run()), strict=True):
            if old is not None:
                old.copy_(new)

    return run_and_copy


def _direct(operation: Operation) -> Kernel:
    """By a function such as `torch.add` if that comes to the same: it has half the overhead."""
    op, args, kwargs, result = operation
    outs = [argument.name for argument in op._schema.arguments if argument.is_out]
    options = {key: value for key, value in kwargs.items() if key not in outs}
    options |= {"out": result} if outs else {}
    name = op.overloadpacket.__name__
    for home in torch._C._VariableFunctions, torch._C._nn, torch._C.TensorBase:
        if op.namespace == "aten" and (function := getattr(home, name, None)):
            shortcut = partial(function, *args, **options)
            with suppress(TypeError, RuntimeError), torch.inference_mode():  # another signature
                with _Rehearsal(result) as rehearsal:
                    shortcut()
                if rehearsal.calls == [_identity(op, args, kwargs)]:
                    return shortcut
    return partial(op._op, *args, **kwargs)


class _Rehearsal(Interception):
    """Notes operations, and answers with `result` in place of running them."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self._result = result
        self.calls: list[Any] = []

    def __torch_dispatch__(self, op: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.calls.append(_identity(op, args, kwargs or {}))
        return self._result


def _identity(op: Any, args: Any, kwargs: dict[str, Any]) -> list[Any]:
    # Tensors and generators are told apart by their address.
    values = [getattr(x, "_cdata", None) or repr(x) for x in tree_leaves((args, kwargs))]
    return [op, *kwargs, *values]


@cache
def _out_variant(op: Any) -> Any:
    def inputs(overload: Any) -> list[tuple[str, str]]:
        return [
            (argument.name, str(argument.type))
            for argument in overload._schema.arguments
            if not (
                argument.is_out or (argument.kwarg_only and argument.name in _ALLOCATION_OPTIONS)
            )
        ]

    for name in op.overloadpacket.overloads():
        other = getattr(op.overloadpacket, name)
        if any(x.is_out for x in other._schema.arguments) and inputs(other) == inputs(op):
            return other
    return None
