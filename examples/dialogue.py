"""Bring your own environment: a dialogue manager that fills the slots of a table booking.

cd examples
python dialogue.py                                             learnt against scripted
deeprl train algo=q_learning env=gym env.id=dialogue:Booking-v0
"""

import gymnasium as gym
import numpy as np

import deeprl

SLOTS = ("day", "time", "guests")
EMPTY, DOUBTFUL, LIKELY, CONFIRMED = range(4)
ACTIONS = [(verb, slot) for verb in ("ask", "confirm") for slot in range(len(SLOTS))]
BOOK = len(ACTIONS)


class Booking(gym.Env):
    """The manager sees how sure it is of each slot, never whether it heard right.

    Each turn costs 1. A booking pays 20 if every slot is right, and costs 20 if not.
    """

    def __init__(self, mishearing=0.25):
        self.mishearing = mishearing
        self.observation_space = gym.spaces.MultiDiscrete([4] * len(SLOTS))
        self.action_space = gym.spaces.Discrete(BOOK + 1)

    def reset(self, *, seed=None, options=None):
        # Drawing only from self.np_random is what lets a run resume in mid-dialogue.
        super().reset(seed=seed)
        self.status = np.full(len(SLOTS), EMPTY)
        self.heard_right = np.zeros(len(SLOTS), bool)
        return self.status.copy(), self._info()

    def step(self, action):
        if action == BOOK:
            return self.status.copy(), 20 if self.heard_right.all() else -20, True, False, {}
        verb, slot = ACTIONS[action]
        if verb == "ask":
            right = self.heard_right[slot] = self.np_random.random() >= self.mishearing
            # The recogniser's confidence is only a hint.
            confident = self.np_random.random() < (0.8 if right else 0.05)
            self.status[slot] = LIKELY if confident else DOUBTFUL
        else:
            self.status[slot] = CONFIRMED if self.heard_right[slot] else EMPTY
        return self.status.copy(), -1, False, False, self._info()

    def _info(self):
        filled = self.status != EMPTY
        can_confirm = filled & (self.status != CONFIRMED)
        return {"action_mask": np.array([*[True] * len(SLOTS), *can_confirm, filled.all()])}


gym.register("Booking-v0", Booking, max_episode_steps=30)


def ask_everything_once(status, mask):
    empty = np.flatnonzero(status == EMPTY)
    return ACTIONS.index(("ask", empty[0])) if len(empty) else BOOK


def mean_return(policy, dialogues=2_000):
    env, total = gym.make("Booking-v0"), 0
    for seed in range(dialogues):
        (status, info), over = env.reset(seed=seed), False
        while not over:
            status, reward, booked, hung_up, info = env.step(policy(status, info["action_mask"]))
            total, over = total + reward, booked or hung_up
    return total / dialogues


if __name__ == "__main__":
    run = deeprl.train("env.id=Booking-v0", algo="q_learning", env="gym", steps=100_000)
    print(f"scripted: {mean_return(ask_everything_once):.2f}")
    print(f"learnt: {mean_return(run.agent.act):.2f}")
