"""Bring your own environment: ordering stock when unmet demand is lost (Zipkin 2008).

cd examples
python inventory.py                                            learnt against optimal
deeprl train env=gym env.id=inventory:Inventory-v0
"""

from functools import cache

import gymnasium as gym
import numpy as np
from scipy.stats import poisson

import deeprl
from deeprl.planning import mdp_from_table, policy_evaluation, value_iteration

MEAN_DEMAND, LARGEST_ORDER, SHELF = 5, 12, 40
HOLDING_COST, SHORTAGE_COST = 1, 4


def period(stock, on_its_way, order, demand):
    """The next state and the reward. An order arrives two periods after it was placed."""
    left, lost = max(stock - demand, 0), max(demand - stock, 0)
    return (min(left + on_its_way, SHELF), order), -(HOLDING_COST * left + SHORTAGE_COST * lost)


class Inventory(gym.Env):
    """The state is the stock, with this period's arrival, and the order that is on its way."""

    observation_space = gym.spaces.Box(0, np.array([SHELF, LARGEST_ORDER], np.float32))
    action_space = gym.spaces.Discrete(LARGEST_ORDER + 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 0, 0
        return np.float32(self.state), {}

    def step(self, action):
        self.state, reward = period(*self.state, int(action), self.np_random.poisson(MEAN_DEMAND))
        return np.float32(self.state), reward, False, False, {}


gym.register("Inventory-v0", Inventory, max_episode_steps=200)


@cache
def model():
    """The same problem as a table, which is small enough to solve exactly."""
    chances, orders = poisson.pmf(range(30), MEAN_DEMAND), range(LARGEST_ORDER + 1)

    def outcomes(state, order):
        return [(p, *period(*state, order, demand)) for demand, p in enumerate(chances)]

    states = [(stock, order) for stock in range(SHELF + 1) for order in orders]
    return mdp_from_table({s: {a: outcomes(s, a) for a in orders} for s in states}, (0, 0))


def mean_cost(orders):
    """The long-run cost of a period, given the order for each of the model's states."""
    first, both = (policy_evaluation(model(), orders, horizon)[0] for horizon in (200, 400))
    return (first - both) / 200


def cost_of(act):
    """The same for a function from a batch of observations to orders."""
    return mean_cost(act(np.float32(model().states)))


def least_cost():
    return mean_cost(value_iteration(model(), sweeps=200).q.argmax(1))


if __name__ == "__main__":
    run = deeprl.train("env.id=Inventory-v0", env="gym", steps=300_000)
    print(f"optimal: {least_cost():.3f}")
    print(f"learnt: {cost_of(run.agent.act):.3f}")
