"""From the `algo` section of a config to an agent.

A node with a `_target_` is a call. An argument that the node does not give is looked up by name:
first among the algorithm's top-level keys (`gamma`, `network`, ...), then in the run's context
(`task`, `observation_space`, `action_space`, `action_bins`, `device`, `precision`, `graphs`,
`steps`, `seed`, `env`).
"""

import inspect
import pkgutil
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, get_origin

import msgspec
import torch

from deeprl.agents import Agent
from deeprl.config.settings import Settings, checked
from deeprl.errors import UserError, suggest
from deeprl.policies import Policy
from deeprl.replay import Sampler
from deeprl.seeding import derive_seed
from deeprl.types import Task

_RESERVED = {"_target_", "_partial_"}
_STARRED = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD


def build_agent(settings: Settings, task: Task, **context: Any) -> Agent:
    algo, seed = settings.algo, settings.seed
    of_task = "observation_space", "action_space", "action_bins"
    context |= {"task": task, "steps": settings.steps} | {x: getattr(task, x) for x in of_task}
    if "_target_" not in algo:
        raise UserError("algo has no _target_. To build on DQN, add `defaults: [dqn, _self_]`.")
    builder = _Builder(algo, seed, context)
    # Layers draw their first weights from torch's global generator, which the caller restores.
    torch.default_generator.manual_seed(derive_seed(seed, "weights"))
    agent = builder.call({"_target_": algo["_target_"]}, "algo")
    for key in algo.keys() - builder.asked_for - _RESERVED:
        raise UserError(f"Nothing takes algo.{key}.{suggest(key, builder.asked_for)}")
    return agent


def locate(target: Any, key: str) -> Callable[..., Any]:
    try:
        return pkgutil.resolve_name(target)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise UserError(f"{key}._target_={target} cannot be imported: {error}") from None


class _Builder:
    def __init__(self, algo: dict[str, Any], seed: int, context: dict[str, Any]) -> None:
        self._algo, self._seed, self._context = algo, seed, context
        self._shared: dict[str, Any] = {}
        self.asked_for = {"name"}

    def call(self, node: dict[str, Any], key: str) -> Any:
        target = locate(node["_target_"], key)
        parameters = _signature(target).parameters
        for name in node.keys() - parameters.keys() - _RESERVED:
            raise UserError(f"There is no setting {key}.{name}.{suggest(name, parameters)}")

        arguments = {}
        for name, parameter in parameters.items():
            if name in node:
                arguments[name] = self._value(node[name], parameter, f"{key}.{name}")
            elif node.get("_partial_") or parameter.kind in _STARRED:
                continue
            elif name in self._algo and not f"{key}.".startswith(f"algo.{name}."):
                if name not in self._shared:
                    self._shared[name] = self._value(self._algo[name], parameter, f"algo.{name}")
                arguments[name] = self._shared[name]
            elif name == "seed":
                arguments[name] = derive_seed(self._seed, key)
            elif name in self._context:
                arguments[name] = self._context[name]
            elif parameter.default is parameter.empty:
                raise UserError(f"{key}.{name} is missing.")

        if node.get("_partial_"):
            return partial(target, **arguments)
        self.asked_for |= parameters.keys() - node.keys()
        try:
            built = target(**arguments)
        except UserError as error:
            raise type(error)(f"{key}: {error}") from None
        if isinstance(built, Policy | Sampler) and "seed" not in parameters:
            built.reseed(derive_seed(self._seed, key))  # or all seeds would explore alike
        return built.to(self._context["device"]) if isinstance(built, torch.nn.Module) else built

    def _value(self, value: Any, parameter: inspect.Parameter, key: str) -> Any:
        if _is_call(value):
            return None if value["_target_"] is None else self.call(value, key)
        if isinstance(value, dict) and any(map(_is_call, value.values())):  # parts by name
            parts = {name: self._value(x, parameter, f"{key}.{name}") for name, x in value.items()}
            return {name: part for name, part in parts.items() if part is not None}
        kind = parameter.annotation
        try:
            return checked(value, kind, key) if _is_checkable(kind) else value
        except TypeError:  # `kind` is a protocol, which only a component can meet
            raise UserError(f"{key} must be a component with a _target_, not {value!r}.") from None


def _is_call(value: Any) -> bool:
    return isinstance(value, dict) and "_target_" in value


@lru_cache
def _signature(target: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(target, eval_str=True)
    except NameError:  # an annotation that only type checkers can resolve
        return inspect.signature(target)


def _is_checkable(kind: Any) -> bool:
    if kind is inspect.Parameter.empty or isinstance(kind, str) or get_origin(kind) is Callable:
        return False
    try:
        msgspec.inspect.type_info(kind)
    except TypeError:  # a union of classes, such as torch's `float | Tensor`
        return False
    return True
