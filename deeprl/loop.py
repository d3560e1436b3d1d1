"""The one training loop. Logging, evaluation and checkpoints consume what it yields."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from deeprl.agents import Agent
from deeprl.envs import Envs
from deeprl.types import Step


@dataclass(slots=True)
class Unanswered:
    """The actions that the loop is waiting on. They stay here if the environments fail."""

    actions: np.ndarray | None = None


def interact(
    agent: Agent, envs: Envs, steps: int, unanswered: Unanswered | None = None
) -> Iterator[Step]:
    """Train until `envs` have taken `steps` steps in all, yielding after each parallel step."""
    unanswered = unanswered or Unanswered()
    while envs.steps < steps:
        if unanswered.actions is None:
            actions = agent.act(envs.observation, envs.mask)
            envs.send(actions)
            # Threaded environments work while the agent learns. The lag is always one step, so
            # results do not depend on who finishes first.
            agent.update()
            unanswered.actions = actions
        else:  # a resumed run, whose agent has acted and learnt for this step already
            envs.send(unanswered.actions)
        step = envs.receive()
        unanswered.actions = None
        agent.observe(step)
        yield step
