"""How the parts of an agent are found, with their state, metrics and schedules."""

from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from torch import nn

from deeprl.parts.attributes import is_storable, own_attributes, restore, state_of
from deeprl.parts.ownership import is_users, wrote_state_dict
from deeprl.types import State

# What the checkpoint under way holds already, since parts may refer to each other.
_SAVED = ContextVar[set[int]]("saved")


class Part:
    """A piece of an agent. Its state is saved, its metrics are logged, and it follows a schedule.

    Subclassing is optional. A torch module or any callable that an agent holds is treated in the
    same way, with whichever of these methods it has.
    """

    checkpointed: tuple[str, ...] = ()
    """The attributes that checkpoints hold, smaller parts included. The attributes that your own
    class adds are held without being listed, unless you write a `state_dict`."""

    _keeps_everything = False

    def advance(self, step: int) -> None:
        """Bring any schedule up to environment step `step`. It runs outside the recorded graphs."""

    def metrics(self) -> dict[str, Any]:
        """Numbers or one-element tensors, which TensorBoard shows as `train/NAME`."""
        return {}

    def state_dict(self) -> State:
        """All that further training depends on."""
        outer = _SAVED.set(saved := _SAVED.get({id(self)}))
        try:
            return {key: state_of(owner, name) for key, owner, name in _checkpointed(self, saved)}
        finally:
            _SAVED.reset(outer)

    def load_state_dict(self, state: State) -> None:
        """Load what `state_dict` returned."""
        places = {key: (owner, name) for key, owner, name in _checkpointed(self, set())}
        parts = _walk(self, "", set(), deep=False)
        users = {path: x for path, x in parts if is_users(x) and not wrote_state_dict(x)}
        for key, stored in state.items():
            path, dot, name = key.rpartition(".")
            if key in places:
                restore(*places[key], stored)
            elif path + dot in users:  # an attribute that is first set in training
                restore(users[path + dot], name, stored)


class Schedule:
    """Calls `advance(step)` on every part inside `owner` that has it."""

    def __init__(self, owner: Part) -> None:
        methods = (getattr(part, "advance", None) for part in all_parts(owner)[1:])
        self._methods = [method for method in methods if callable(method)]

    def __call__(self, step: int) -> None:
        for advance in self._methods:
            advance(step)


def all_parts(owner: Any) -> list[Any]:
    """The owner, and then every part inside it at any depth, each once."""
    return [part for _, part in _walk(owner, "", set())]


def all_metrics(owner: Part) -> dict[str, float]:
    """The metrics of every part inside `owner`. If a name is taken, the part's class is added."""
    found: dict[str, float] = {}
    kinds: dict[str, type] = {}
    for part in sorted(all_parts(owner)[1:], key=is_users):
        metrics = getattr(part, "metrics", None)
        for name, value in metrics().items() if callable(metrics) else ():
            taken = kinds.setdefault(name, type(part)) is not type(part)
            # Of two parts of one class, the first is the network's and the second its target's.
            found.setdefault(f"{name}_{type(part).__name__}" if taken else name, float(value))
    return found


def _walk(owner: Any, path: str, seen: set[int], deep: bool = True) -> Iterator[tuple[str, Any]]:
    """Unless `deep`, it stays out of each inner `Part`, which saves its own state."""
    seen.add(id(owner))
    yield path, owner
    layers = dict(owner.named_children()) if isinstance(owner, nn.Module) else {}
    attributes = {key: getattr(owner, name) for key, name in _attribute_names(owner).items()}
    for key, value in (attributes | layers).items():
        if _is_part(value) and id(value) not in seen and (deep or not isinstance(value, Part)):
            yield from _walk(value, f"{path}{key}.", seen, deep)


def _checkpointed(part: Part, saved: set[int]) -> Iterator[tuple[str, Any, str]]:
    """Each key of the part's state, with the object and the attribute that it stands for."""
    for path, owner in _walk(part, "", set(), deep=False):
        for key, name in _attribute_names(owner).items():
            value = getattr(owner, name)
            if hasattr(value, "state_dict"):
                wanted = id(value) not in saved
                saved.add(id(value))
            else:
                wanted = not callable(value) and _keeps_value(owner, name, value)
            if wanted:
                yield path + key, owner, name


def _keeps_value(owner: Any, name: str, value: Any) -> bool:
    if name in getattr(owner, "checkpointed", ()):
        return True
    # A part may hold any helper, but an agent must lose nothing.
    strict = getattr(owner, "_keeps_everything", False)
    return not wrote_state_dict(owner) and (strict or is_storable(value))


def _attribute_names(owner: Any) -> dict[str, str]:
    """The listed attributes and a user's own, under their keys in the state."""
    listed = {name.lstrip("_"): name for name in getattr(owner, "checkpointed", ())}
    return listed | {name: name for name in (own_attributes(owner) if is_users(owner) else ())}


def _is_part(value: Any) -> bool:
    return hasattr(value, "state_dict") or callable(value)
