"""Q-learning with a function approximator: DQN, its variants, and linear Q."""

import numpy as np
from torch import nn

from deeprl.acceleration import Graph, Graphs
from deeprl.agents.actor import Actor
from deeprl.agents.base import Agent
from deeprl.experience import Experience, connect
from deeprl.learners import Learner
from deeprl.learners.q_function import QFunction
from deeprl.networks import QNetwork
from deeprl.networks.footprint import working_bytes
from deeprl.parts import all_parts, ticks
from deeprl.policies import Policy
from deeprl.trees import Tree
from deeprl.types import Count, NonNegative, Share, State, Step, Steps, Task


class QAgent(Agent):
    """An actor that plays, experience that remembers, and a learner that trains the network.

    After `warmup_steps` of random play, it learns from `gradient_steps` batches of `batch_size`
    from `replay` every `update_every` steps: by default one of 64, every 4. With no replay, it
    learns from each step as it comes. n-step returns stop before an action whose value lies more
    than `mistake_gap` below the best. `graphs=None` records acting and learning on a CPU only.
    """

    checkpointed = ("steps", "_updated_at", "actor", "experience", "learner")

    def __init__(
        self,
        task: Task,
        network: QNetwork,
        policy: Policy,
        learner: Learner,
        replay: Experience | None = None,
        gamma: Share | None = None,
        warmup_steps: Steps = 0,
        batch_size: Count | None = None,
        update_every: Count | None = None,
        gradient_steps: Count | None = None,
        scale_rewards: bool = False,
        graphs: bool | None = None,
        mistake_gap: NonNegative | None = 0.05,
    ) -> None:
        self._task, self.network, self.learner = task, network, learner
        self.experience, self._pace = connect(
            replay, task, learner, gamma, batch_size, update_every, gradient_steps
        )
        if scale_rewards:
            learner.scale.enable(task.num_envs, self.experience.gamma, network, learner.target)
        gap = mistake_gap if self.experience.wants_mistakes else None
        self.actor = Actor(task, network, policy, learner.scale, warmup_steps, gap)
        self.steps, self._updated_at = 0, warmup_steps
        self._q_function = QFunction(learner)

        # A graph only makes its function faster. It needs to know whose code that function runs.
        code, device = [self, *all_parts(learner)], learner.device
        self.actor.forward = act = Graph(self.actor.forward, device, code, graphs)
        update = Graph(self._learn_from_batch, device, code + all_parts(self.experience), graphs)
        self.graphs = Graphs(act=act, update=update)

    def act(self, observation: Tree, mask: np.ndarray | None) -> np.ndarray:
        self.learner.observe_inputs(self.actor.look_at(observation), self.steps)
        return self.actor.choose(mask, self.steps)

    def observe(self, step: Step) -> None:
        self.steps += self._task.num_envs
        step = self.learner.observe(step)
        self.actor.policy.observe(step)
        self.experience.add(step, self.actor.mistakes_in(step))
        if self.experience.fleeting:
            self.update()
        self.learner.monitor.check_loss()  # not in update(), where a GPU would have to finish first

    def update(self) -> None:
        if (rounds := ticks(self._pace.update_every, self._updated_at, self.steps)) > 0:
            self._updated_at = self.steps
            self.learner.advance(self.steps)
            for _ in self.experience.prepare(rounds * self._pace.gradient_steps):
                self.graphs["update"]()  # _learn_from_batch

    def _learn_from_batch(self) -> None:
        batch = self.experience.sample(self._pace.batch_size)
        terms = self.learner.update(batch)
        self.experience.feedback(batch, terms.priority, self.actor.judge(batch, terms.all_q))

    def cut_episodes(self) -> None:
        self.experience.cut_episodes()

    def q_values(self, observation: Tree) -> np.ndarray:
        return self._q_function.of_arrays(observation)

    def as_module(self) -> nn.Module:
        return self._q_function

    def notes(self) -> list[str]:
        return self.graphs["update"].notes("The update")

    def replay_bytes(self) -> int:
        return self.experience.nbytes

    def working_bytes(self) -> int:
        return working_bytes(self.network, self._task, self._pace.batch_size)

    def weights(self) -> State:
        return self._q_function.weights()

    def load_weights(self, weights: State) -> None:
        self._q_function.load_weights(weights)
        self.graphs.reset()

    def load_state_dict(self, state: State) -> None:
        super().load_state_dict(state)
        self.graphs.reset()
