"""`deeprl export` and `deeprl.export`: a stored agent as an ONNX model."""

import gc
import logging
import os
import warnings
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from deeprl.acceleration.hardware import torch_defaults
from deeprl.errors import UserError, require_extra
from deeprl.networks import FunctionFeatures
from deeprl.processes.tuning import tuned_process
from deeprl.runs.agent_file import load
from deeprl.runs.files import write_output
from deeprl.spaces.observations import allocator, space_tree
from deeprl.targets import allowed, greedy
from deeprl.trees import Tree, leaves, named_leaves, tree_map
from deeprl.types import Task


@torch_defaults()
def export(
    run: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    best: bool = False,
    trust: str | Collection[str] = (),
) -> dict[str, str]:
    """Write a stored agent as an ONNX model, and return the type and shape of each of its inputs.

    The model takes a batch of observations. Its outputs are `action` and `q_values`.

    Args:
        run: The run's folder, or the result of `train`.
        out: The file to write, which must end in .onnx.
        best: Export the agent with the best evaluation, and not the final one.
        trust: The packages outside deeprl that the run may import.
    """
    if Path(out).suffix.lower() != ".onnx":
        raise UserError(f"{out} must end in .onnx.")
    require_extra("onnxscript", "export")
    trained = load(run, best=best, trust=trust)
    task, network = trained.task, trained.agent.as_module()
    if network is None:
        raise UserError(
            f"Only networks can be exported, and {type(trained.agent).__name__} offers none "
            "(see Agent.as_module). deeprl.load(run).q_values gives its values."
        )
    if any(isinstance(module, FunctionFeatures) for module in network.modules()):
        raise UserError("algo/encoder=function runs your Python, which ONNX cannot hold.")

    # Two rows, since the exporter takes a size of one for fixed.
    observation = allocator(task.observation_space, 2)()
    inputs = named_leaves(observation, "observation")
    if task.masked and not task.mask_in_observation:
        inputs["mask"] = np.ones((2, np.count_nonzero(task.choices.exist)), bool)
    batch = torch.export.Dim("batch")
    # The exporter warns of its own internals, such as that torchvision is absent.
    logger = logging.getLogger("torch.onnx")
    with warnings.catch_warnings(action="ignore"), ExitStack() as restore:
        restore.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.ERROR)
        program: Any = torch.onnx.export(
            _Actor(network, task).eval(),
            ([torch.from_numpy(array) for array in inputs.values()],),
            input_names=list(inputs),
            output_names=[*named_leaves(task.choices.layout, "action"), "q_values"],
            dynamic_shapes=([{0: batch}] * len(inputs),),
            verbose=False,
        )
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this machine
    write_output(Path(out), model.SerializeToString())
    return {
        name: f"{x.dtype} {['batch', *x.shape[1:]]}".replace("'", "") for name, x in inputs.items()
    }


def main(**options: Any) -> None:
    with tuned_process():  # the exporter imports as it goes
        inputs = export(**options)
    gc.unfreeze()  # or Triton, which it imports, reports its objects as leaks at exit
    for name, form in inputs.items():
        print(f"input {name}: {form}")
    print(f"wrote {options['out']}, with the outputs action and q_values")


class _Actor(nn.Module):
    """What `TrainedAgent` does, in tensors."""

    exist: Tensor
    entries: Tensor
    values: Tensor

    def __init__(self, network: nn.Module, task: Task) -> None:
        super().__init__()
        self.network, self._task = network, task
        self._layout, choices = space_tree(task.observation_space), task.choices
        self.register_buffer("exist", torch.tensor(choices.exist))
        # Where each choice is in a joined mask. Padding repeats a neighbour, and `exist` hides it.
        self.register_buffer("entries", self.exist.flatten().cumsum(0) - 1)
        self.register_buffer("values", torch.tensor(choices.values.ravel()))

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        task, choices, rest = self._task, self._task.choices, iter(inputs)
        observation = tree_map(lambda _: next(rest), self._layout)
        q = allowed(self.network(observation), self.exist if choices.padded else None)
        mask = None
        if task.masked:
            joined = self._mask_in(observation) if task.mask_in_observation else next(rest)
            mask = joined[:, self.entries].view_as(q)
        firsts = torch.arange(0, len(self.values), q.shape[-1])
        actions = choices.split(self.values[firsts + greedy(q, mask)].view(-1, len(firsts)))
        return *leaves(tree_map(_in_own_dtype, choices.layout, actions)), q

    def _mask_in(self, observation: Tree) -> Tensor:
        task, given = self._task, observation["action_mask"]
        parts = leaves(tuple(task.choices.mask_parts(given)) if isinstance(given, dict) else given)
        latest = [x[:, -1] for x in parts] if task.frame_stack > 1 else parts
        return torch.cat([x.flatten(1).bool() for x in latest], 1)


def _in_own_dtype(space: Any, actions: Tensor) -> Tensor:
    return actions.to(getattr(torch, space.dtype.name))
