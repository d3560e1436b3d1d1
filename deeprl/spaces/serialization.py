"""Spaces as plain data, for storing them without pickle."""

from typing import Any

from gymnasium import spaces


def space_to_data(space: Any) -> dict[str, Any]:
    """Plain values and arrays from which `space_from_data` rebuilds the space."""
    if isinstance(space, spaces.Dict):
        return {"type": "Dict", "parts": [[k, space_to_data(v)] for k, v in space.items()]}
    if isinstance(space, spaces.Tuple):
        return {"type": "Tuple", "parts": [space_to_data(part) for part in space]}
    if isinstance(space, spaces.Discrete):
        return {"type": "Discrete", "n": int(space.n), "start": int(space.start)}
    if isinstance(space, spaces.MultiDiscrete):
        return {"type": "MultiDiscrete", "n": space.nvec, "start": space.start}
    if isinstance(space, spaces.MultiBinary):
        return {"type": "MultiBinary", "shape": list(space.shape)}
    return {"type": "Box", "low": space.low, "high": space.high}


def space_from_data(data: dict[str, Any]) -> Any:
    match data["type"]:
        case "Dict":
            return spaces.Dict([(key, space_from_data(part)) for key, part in data["parts"]])
        case "Tuple":
            return spaces.Tuple([space_from_data(part) for part in data["parts"]])
        case "Discrete":
            return spaces.Discrete(data["n"], start=data["start"])
        case "MultiDiscrete":
            return spaces.MultiDiscrete(data["n"], start=data["start"])
        case "MultiBinary":
            return spaces.MultiBinary(data["shape"])
    return spaces.Box(data["low"], data["high"], dtype=data["low"].dtype)
