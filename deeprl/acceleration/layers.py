"""Large float32 layers at twice the speed on AMD's processors."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

# torch multiplies matrices with MKL, which leaves AVX-512 unused on these. oneDNN uses it.
_ONEDNN_IS_FASTER = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and "AMD" in torch.cpu.get_capabilities()["cpu_name"]
)
# Below this many multiplications, its start-up costs more than it saves.
_LEAST_PRODUCT = 2**21


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`F.linear`, by the faster library."""
    if (
        _ONEDNN_IS_FASTER
        and not torch.compiler.is_exporting()
        and (x.is_cpu and x.ndim == 2 and x.dtype == torch.float32)
        and len(x) * weight.numel() >= _LEAST_PRODUCT
        and not torch.is_autocast_enabled("cpu")
        and not torch._C._are_functorch_transforms_active()
    ):
        return _OneDNNLinear.apply(x, weight, bias)
    return F.linear(x, weight, bias)


class Linear(torch.nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


class _OneDNNLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        return _times_transpose(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight), wanted = context.saved_tensors, context.needs_input_grad
        # A loss that differentiates its own gradient needs products that autograd knows.
        product = F.linear if torch.is_grad_enabled() else _times_transpose
        return (
            product(gradient, weight.T) if wanted[0] else None,
            product(gradient.T, x.contiguous().T) if wanted[1] else None,
            gradient.sum(0) if wanted[2] else None,
        )


def _times_transpose(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(a, b, bias, "none", [], "")
