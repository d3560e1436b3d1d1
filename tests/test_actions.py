"""Actions of whole numbers, and in Tuples and Dicts."""

import gymnasium as gym
import numpy as np
import onnxruntime
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiDiscrete, Text, Tuple

import deeprl
from deeprl.errors import UserError
from deeprl.spaces.actions import Choices
from deeprl.trees import leaves

CONTROLS = Dict(gear=Discrete(3, start=-1), arm=Tuple([Box(0, 1, (1,)), MultiDiscrete([2, 2])]))


class Crane(gym.Env):
    """Each control pays at its lowest value if the bit is 0, else at its highest allowed one."""

    action_space = CONTROLS
    observation_space = Box(0, 1, (1,))
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, render_mode=None):
        self.render_mode = render_mode

    def action_masks(self):
        return {"gear": np.int8([1, 1, 0]), "arm": (None, ([1, 1], [1, 1]))}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.bit = int(self.np_random.integers(2))
        return np.float32([self.bit]), {}

    def step(self, action):
        assert action in CONTROLS and action["gear"] != 1
        hits = np.hstack([action["gear"] + 1, *action["arm"]]) == self.bit
        return np.float32([0]), float(hits.sum()), True, False, {}

    def render(self):
        return np.zeros((8, 8, 3), np.uint8)


def test_dict_actions_are_learnt_loaded_played_and_exported(train):
    run = train("steps=4000 algo.update_every=16", env=Crane)
    assert run.summary["eval_return_mean"] == 4
    agent, mask = deeprl.load(run), Crane().action_masks()
    action = agent.act([1], mask)
    assert action in CONTROLS
    np.testing.assert_equal(action, {"gear": 0, "arm": ([1], [1, 1])})
    assert deeprl.play(run, out="crane.gif", q_values=True).returns == [4]

    deeprl.export(run, "crane.onnx")
    model = onnxruntime.InferenceSession("crane.onnx")
    names = [output.name for output in model.get_outputs()]
    assert names == ["action.gear", "action.arm.0", "action.arm.1", "q_values"]
    batch, joined = np.float32([[0], [1], [1]]), np.array([[True, True, False] + [True] * 7] * 3)
    *actions, _ = model.run(None, {"observation": batch, "mask": joined})
    for theirs, ours in zip(actions, leaves(agent.act(batch, joined)), strict=True):
        np.testing.assert_array_equal(theirs, ours, strict=True)


def test_a_mask_may_come_in_parts_by_dimension_or_joined():
    choices = Choices(Tuple([Discrete(2), MultiDiscrete([3, 2])]))
    for given in (
        ([0, 1], ([1, 0, 1], [1, 1])),
        ([0, 1], [1, 0, 1, 1, 1]),
        ([0, 1], [1, 0, 1], [1, 1]),
        [0, 1, 1, 0, 1, 1, 1],
    ):
        assert choices.read_mask(given).tolist() == [[0, 1, 0], [1, 0, 1], [1, 1, 0]]
    with pytest.raises(ValueError, match="parts of 2, 5 entries"):
        choices.read_mask(([1, 1, 1], [1, 1, 1, 1]))


def test_a_part_that_cannot_be_chosen_is_named():
    with pytest.raises(UserError, match=r"action\.say is Text"):
        Choices(Dict(move=Discrete(2), say=Text(4)))


class Stock(gym.Env):
    """Ordering exactly three pays."""

    observation_space, action_space = Box(0, 1, (1,)), Box(0, 4, (1,), np.int64)

    def reset(self, *, seed=None, options=None):
        return np.float32([0]), {}

    def step(self, action):
        assert action in self.action_space
        return np.float32([0]), float(action[0] == 3), True, False, {}


def test_every_whole_number_of_a_box_is_on_offer(train):
    assert train("steps=3000 algo.update_every=16", env=Stock).agent.act([0]).tolist() == [3]
    assert Choices(Stock.action_space).values.tolist() == [[0, 1, 2, 3, 4]]
    assert Choices(Stock.action_space, bins=3).values.tolist() == [[0, 2, 4]]
