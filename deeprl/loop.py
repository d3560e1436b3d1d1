"""The one training loop. Logging, evaluation and checkpoints consume what it yields."""

from collections.abc import Iterator

from deeprl.agents import Agent
from deeprl.envs import Envs
from deeprl.types import Step


def interact(agent: Agent, envs: Envs, steps: int) -> Iterator[Step]:
    """Train until `envs` have taken `steps` steps in all, yielding after each parallel step."""
    while envs.steps < steps:
        envs.send(agent.act(envs.observation, envs.mask))
        # Threaded environments work while the agent learns. The lag is always one step, so
        # results do not depend on who finishes first.
        agent.update()
        step = envs.receive()
        agent.observe(step)
        yield step
