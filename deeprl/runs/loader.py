"""Opening a stored run."""

import os

from deeprl.acceleration.hardware import resolve_device, torch_defaults
from deeprl.agents.trained import TrainedAgent
from deeprl.config.settings import Settings
from deeprl.runs.agent_file import agent_path, load_weights, read_agent
from deeprl.runs.assembly import acting_agent
from deeprl.runs.folder import RunFolder
from deeprl.runs.trust import Trust, check_trust


@torch_defaults()
def load(
    run: str | os.PathLike[str],
    *,
    best: bool = False,
    device: str = "cpu",
    trust: Trust = (),
) -> TrainedAgent:
    """Load the agent of a stored run. This neither imports nor opens its environment.

    Args:
        run: The run's folder, or the result of `train`.
        best: Load the agent with the best evaluation, and not the final one.
        device: Where the agent computes: "auto", "cpu", "cuda" or "cuda:N".
        trust: The packages outside deeprl that the run may import, such as your own parts.
    """
    folder = RunFolder(run)
    settings = folder.read_settings()
    check_trust(settings, trust, with_env=False)
    path = agent_path(folder, best)
    stored = read_agent(path)
    agent = acting_agent(settings, stored["task"], resolve_device(device))
    load_weights(agent, stored["task"], stored, path)
    return TrainedAgent(agent, stored["task"])


def trusted_settings(run: str | os.PathLike[str], trust: Trust) -> Settings:
    """A run's settings, once it is safe to make its environments too."""
    settings = RunFolder(run).read_settings()
    check_trust(settings, trust)
    return settings
