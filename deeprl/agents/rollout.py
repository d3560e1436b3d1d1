"""Q(λ) on fresh rollouts, with no replay and no target network (PQN, Gallici et al. 2025)."""

from deeprl.agents.q_agent import QAgent
from deeprl.experience import Rollout
from deeprl.learners import Learner
from deeprl.networks import QNetwork
from deeprl.policies import Policy
from deeprl.types import Count, NonNegative, Share, Steps, Task


class RolloutAgent(QAgent):
    """A `QAgent` whose experience is a `Rollout` of the last `update_every` steps.

    It fits their λ-returns in `epochs` shuffled passes of `batch_size`. λ is `trace_decay`.
    """

    def __init__(
        self,
        task: Task,
        network: QNetwork,
        policy: Policy,
        learner: Learner,
        gamma: Share = 0.99,
        trace_decay: Share = 0.65,
        warmup_steps: Steps = 0,
        batch_size: Count = 128,
        update_every: Count = 1024,
        epochs: Count = 4,
        scale_rewards: bool = False,
        graphs: bool | None = None,
        seed: int = 0,
        mistake_gap: NonNegative | None = 0.05,
    ) -> None:
        rollout = Rollout(task, learner, update_every, batch_size, trace_decay, mistake_gap, seed)
        pace = warmup_steps, batch_size, update_every, epochs
        super().__init__(
            task, network, policy, learner, rollout, gamma, *pace, scale_rewards, graphs
        )
