"""Getting data from the host to where a graph expects it."""

from typing import Any

import numpy as np
import torch

from deeprl.trees import Tree, leaves, leaves_like, tree_map


class Inbox:
    """Tensors at fixed places on a device. A GPU's are filled through pinned memory."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.tensors: Tree = None
        self._copied = torch.cuda.Event() if device.type == "cuda" else None

    def load(self, arrays: Tree) -> None:
        """Take a tree of host arrays or tensors, with the same shapes every time."""
        if self.tensors is None:
            self._allocate(arrays)
        if self._copied is not None:
            self._copied.synchronize()  # the last copy may still be reading the pinned memory
        for view, array in zip(self._views, leaves_like(self.tensors, arrays), strict=True):
            if view.shape != array.shape:
                raise ValueError(f"Expected the shape {view.shape}, not {tuple(array.shape)}.")
            view[...] = array
        if self.device.type != "cpu":
            for tensor, staged in zip(leaves(self.tensors), self._staged, strict=True):
                tensor.copy_(staged, non_blocking=True)
        if self._copied is not None:
            self._copied.record(torch.cuda.current_stream(self.device))

    def _allocate(self, arrays: Tree) -> None:
        def on_host(array: Any) -> torch.Tensor:
            tensor = torch.tensor(np.asarray(array)).contiguous()
            return tensor if self._copied is None else tensor.pin_memory()

        staged = tree_map(on_host, arrays)
        self._staged = leaves(staged)
        self._views = [tensor.numpy() for tensor in self._staged]
        self.tensors = tree_map(lambda tensor: tensor.to(self.device), staged)
