"""How much memory it takes to train a network on large observations."""

from typing import Any

import torch
from torch import Tensor, nn

from deeprl.spaces.observations import allocator
from deeprl.trees import Tree, leaves, tree_map
from deeprl.types import Task

# Below this, a batch is small beside replay and torch itself.
_LARGE_OBSERVATION_BYTES = 2**16
# The weights, their gradients, the target network, Adam's two moments, and checkpoints' copies.
_COPIES_OF_WEIGHTS = 12
# Two observations for each sample, each gathered and rearranged, and the allocator's slack.
_COPIES_OF_OBSERVATIONS = 6
# In the network, the target network and the backward pass.
_COPIES_OF_ACTIVATIONS = 3


def working_bytes(network: nn.Module, task: Task, batch_size: int) -> int:
    """A generous estimate, from the sizes of what each layer makes of one observation."""
    example = allocator(task.observation_space, 1)()
    observation_bytes = sum(leaf.nbytes for leaf in leaves(example))
    weights = _COPIES_OF_WEIGHTS * sum(weight.nbytes for weight in network.parameters())
    if observation_bytes < _LARGE_OBSERVATION_BYTES:
        return weights
    sample = _COPIES_OF_OBSERVATIONS * observation_bytes
    sample += _COPIES_OF_ACTIVATIONS * _activation_bytes(network, example)
    return weights + (batch_size + task.num_envs) * sample


def _activation_bytes(network: nn.Module, example: Tree) -> int:
    sizes: list[int] = []

    def measure(_layer: nn.Module, _inputs: Any, output: Any) -> None:
        sizes.append(output.nbytes if isinstance(output, Tensor) else 0)

    layers = [layer for layer in network.modules() if not any(layer.children())]
    hooks = [layer.register_forward_hook(measure) for layer in layers]
    device, training = next(network.parameters()).device, network.training
    try:
        with torch.no_grad():
            network.eval()(tree_map(lambda leaf: torch.as_tensor(leaf, device=device), example))
    finally:
        network.train(training)
        for hook in hooks:
            hook.remove()
    return sum(sizes)
