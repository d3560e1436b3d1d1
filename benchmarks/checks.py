"""The share of training time that goes to checking each step's observation and reward.

    python -m benchmarks.checks

Two whole trainings differ by more than the checks cost, so these are timed alone: the same recorded
results are put into batches with and without them.
"""

import timeit
from operator import setitem

import gymnasium as gym

from benchmarks.common import from_python
from deeprl.envs.checks import checked_step
from deeprl.envs.observations import Observations

TARGET = 0.05


def seconds_per_step(id: str, num_envs: int) -> float:
    env, results = gym.make(id), []
    for seed in range(num_envs):
        env.reset(seed=seed)
        results.append(env.step(0))
    observations = Observations(env.observation_space, num_envs)
    batch, put = observations.new_batch(), observations.put

    def checked() -> None:
        for slot, result in enumerate(results):
            put(batch, slot, checked_step(result)[0])
        observations.check(batch)

    def unchecked() -> None:
        for slot, result in enumerate(results):
            setitem(batch, slot, result[0])

    calls = 20_000 // num_envs
    slow, fast = (min(timeit.repeat(x, number=calls, repeat=15)) for x in (checked, unchecked))
    return (slow - fast) / (calls * num_envs)


def share(overrides: str) -> float:
    """Resets are checked too, so each episode counts as one more step."""
    with from_python(f"{overrides} log.clip=false") as run:
        env, summary = run.settings.env, run.summary
        checks = summary["steps"] + len(run.episodes["return"])
    return checks * seconds_per_step(env.id, env.num_envs) / summary["train_seconds"]


def main() -> None:
    cartpole = max(share("algo=dqn env=cartpole") for _ in range(3))
    print(f"dqn on CartPole: checks take {cartpole:.1%} of training (target {TARGET:.0%})")
    print(f"q_learning on Taxi: checks take {share('algo=q_learning env=taxi'):.1%} of training")


if __name__ == "__main__":
    main()
