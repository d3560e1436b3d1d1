"""Ideas that join an agent from outside, and the one way for parts to have state and schedules."""

from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium.spaces import Box, Discrete

import deeprl
from deeprl.config.compose import compose
from deeprl.config.overrides import parse
from deeprl.learners import Addon, Learner
from deeprl.losses import TDLoss
from deeprl.networks import MLP, QNetwork
from deeprl.parts import Part, all_metrics
from deeprl.policies import EpsilonGreedy
from deeprl.replay import ReplayBuffer, UniformSampler
from deeprl.types import Batch, Step, Task
from tests.helpers import ROOT, curves, outcome, trained_briefly

EXAMPLES = ROOT / "examples"
SHORT = "steps=1600 log.every=200 algo.warmup_steps=200 env.num_envs=8"
IMAGES = "env=gym env.id=Cue-v0 env.kwargs.shape=[9,9,3] algo.update_every=64 algo.batch_size=8"
VECTOR_ADDONS = "algo/addons=[dynamics,resets,count_bonus]"


@pytest.fixture(autouse=True)
def examples_importable(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)


def stopped_and_resumed(train, overrides, **options):
    def stop(progress):
        if progress.step >= 700:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(overrides, run_dir="stopped", callbacks=[stop], **options)
    trust = ["tests", *(path.stem for path in EXAMPLES.glob("*.py"))]
    return deeprl.train(resume="stopped", trust=trust)


@pytest.mark.parametrize(
    ("overrides", "tags"),
    [
        (f"algo/addons=shift {IMAGES} graphs=true", ["shift"]),
        ("algo/addons=dynamics", ["dynamics_error"]),
        ("algo/addons=resets", ["resets"]),
        ("algo/addons=count_bonus env=taxi", ["states_seen"]),
        (f"algo=rainbow {VECTOR_ADDONS}", ["dynamics_error", "resets", "states_seen"]),
        (f"algo=pqn algo.update_every=128 {VECTOR_ADDONS}", ["dynamics_error", "resets"]),
        (f"algo=linear_q algo/replay=none {VECTOR_ADDONS}", ["dynamics_error"]),
    ],
)
def test_an_example_logs_its_curve_and_resumes_exactly(train, overrides, tags):
    overrides, conf = f"{overrides} {SHORT}", EXAMPLES / "conf"
    whole = train(f"{overrides} graphs=false", config_dir=conf)
    assert all(len({x for _, x in curves(whole.path)[f"train/{tag}"]}) > 1 for tag in tags)
    resumed = stopped_and_resumed(train, overrides, config_dir=conf)
    assert outcome(resumed.path) == outcome(whole.path)


@pytest.mark.parametrize("shape", [(9, 7, 3), (4, 9, 7), (9, 7)])
def test_a_shift_moves_each_image_whole_and_by_its_own_amount(shape):
    from shift import Shift

    rows, columns = np.meshgrid(np.arange(9), np.arange(7), indexing="ij")
    plane = torch.tensor(10 * rows + columns)
    image = (plane.unsqueeze(-1) if shape[-1] == 3 else plane).expand(shape)
    moved = Shift(Box(0, 255, shape, np.uint8), seed=0, pixels=1).shift(image.expand(200, *shape))
    middle = (moved - image)[(..., 4, 3, 0) if shape[-1] == 3 else (..., 4, 3)]
    assert set(middle.flatten().tolist()) == {10 * i + j for i in (-1, 0, 1) for j in (-1, 0, 1)}


def test_an_auxiliary_head_learns_and_shapes_the_encoder():
    from dynamics import Dynamics

    torch.manual_seed(0)
    task = Task(Box(-1, 1, (3,)), Discrete(2))
    network = QNetwork(MLP(task.observation_space, [16]), task.action_space)
    addon, x, zeros = Dynamics(network, task), torch.randn(64, 3), torch.zeros(64)
    silent = lambda *arguments: (t := TDLoss()(*arguments))._replace(loss=0 * t.loss)  # noqa: E731
    learner = Learner(network, silent, lr=0.02, addons={"dynamics": addon})
    before = network.encoder(x).detach()
    for _ in range(200):
        learner.update(Batch(x, zeros.long(), zeros, zeros, x, extras={"change": x.flip(1)}))
    assert addon.error < 0.02 and not torch.allclose(before, network.encoder(x))


def test_replay_gives_back_the_extras_of_each_samples_first_step():
    buffer, no = ReplayBuffer(Task(Box(0, 99, (1,)), Discrete(2)), 8, n_step=3), np.array([False])
    for time in np.arange(20.0).reshape(-1, 1, 1):
        step = Step(time, np.array([0]), np.ones(1), time + 1, no, no)
        buffer.add(step.with_extras(double=2 * time))
    batch = buffer.sample(50)
    assert batch.extras["double"].tolist() == (2 * batch.observation).tolist()
    with pytest.raises(deeprl.UserError, match="every step has extras"):
        buffer.add(step)


class Clocked:
    """Logs the step that it was last told of."""

    told = 0

    def advance(self, step):
        if isinstance(self, Part):
            super().advance(step)
        self.told = step

    def metrics(self):
        return {"told": self.told}


class ClockedPolicy(Clocked, EpsilonGreedy): ...


class ClockedSampler(Clocked, UniformSampler): ...


class ClockedLoss(Clocked, TDLoss): ...


class ClockedEncoder(Clocked, MLP): ...


@pytest.mark.parametrize(
    ("key", "kind"),
    [("policy", "Policy"), ("replay.sampler", "Sampler"), ("loss", "Loss"), ("encoder", "Encoder")],
)
def test_any_kind_of_part_has_a_schedule_metrics_and_state_in_the_same_way(train, key, kind):
    overrides = f"algo.{key}._target_={__name__}.Clocked{kind} {SHORT}"
    whole = train(overrides)
    assert all(0 <= step - told <= 64 for step, told in curves(whole.path)["train/told"][1:])
    assert outcome(stopped_and_resumed(train, overrides).path) == outcome(whole.path)


def test_parts_that_refer_to_each_other_are_saved_once():
    class Node(Part):
        def metrics(self):
            return {"count": self.count}

    first, second = Node(), Node()
    first.other, first.again, second.other, first.count, second.count = second, second, first, 1, 2
    state = first.state_dict()
    assert state == {"other": {"count": 2}, "count": 1}
    first.count = second.count = 0
    first.load_state_dict(state)
    assert (first.count, all_metrics(first)) == (1, {"count": 2})


class Forgetful(Addon):
    def on_batch(self, batch):
        batch.reward.mul_(2)


class Misshapen(Addon):
    def loss(self, network, batch):
        return network(batch.observation)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("Forgetful", r"Forgetful\.on_batch must return a Batch"),
        ("Misshapen", "one value for each of the 8 samples"),
        ("ClockedLoss", "must subclass deeprl.learners.Addon"),
    ],
)
def test_a_faulty_addon_is_named(kind, message):
    with pytest.raises(deeprl.UserError, match=message):
        trained_briefly(f"+algo.addons.mine._target_={__name__}.{kind}")


class LatePenalty(Addon):
    """It breaks its promise, and only long after the recording."""

    recordable = True

    def __init__(self, as_tensor):
        super().__init__()
        self.as_tensor, self.weight = as_tensor, torch.zeros(()) if as_tensor else 0.0

    def advance(self, step):
        if step > 1_000:
            self.weight = torch.ones(()) if self.as_tensor else 1.0

    def loss(self, network, batch):
        return self.weight * network(batch.observation).square().mean(1)

    def metrics(self):
        return {"loss": self.weight}


@pytest.mark.parametrize("as_tensor", [False, True])
def test_a_schedule_that_starts_late_is_not_frozen_by_a_graph(train, as_tensor, capsys):
    addon = f"+algo.addons.late={{_target_:{__name__}.LatePenalty,as_tensor:{as_tensor}}}"
    fast, plain = (train(f"{addon} {SHORT} graphs={on} log.quiet=false") for on in (True, False))
    assert outcome(fast.path) == outcome(plain.path)
    assert "LatePenalty.weight changed" in capsys.readouterr().out
    assert curves(fast.path)["train/loss_LatePenalty"][-1][1] == 1
    assert curves(fast.path)["train/loss"][-1][1] != 1


def test_the_examples_keep_the_fast_path(train, capsys):
    train(
        f"{VECTOR_ADDONS} algo/replay=recent {SHORT} log.quiet=false", config_dir=EXAMPLES / "conf"
    )
    assert "without a graph" not in capsys.readouterr().out


class Seedless(EpsilonGreedy):
    def __init__(self, decay_steps=0):
        super().__init__(decay_steps=decay_steps)


class SeedlessSampler(UniformSampler):
    def __init__(self):
        super().__init__()


def test_parts_that_take_no_seed_still_follow_the_runs():
    parts = f"algo.policy._target_={__name__}.Seedless ~algo.policy.start ~algo.policy.end"
    parts += f" algo.replay.sampler._target_={__name__}.SeedlessSampler steps=4"
    agents = [trained_briefly(f"{parts} seed={seed}") for seed in (1, 1, 2)]
    for draws in (
        [agent.actor.policy.random.random() for agent in agents],
        [agent.experience.sampler.draws.uniform(1, like=torch.ones(1)).item() for agent in agents],
    ):
        assert draws[0] == draws[1] != draws[2]


@pytest.mark.parametrize("algo", ["dqn", "pqn", "q_learning"])
def test_a_value_in_ones_own_file_beats_the_preset_and_yields_to_an_override(algo):
    Path("conf/algo/policy").mkdir(parents=True)
    Path("conf/algo/policy/mine.yaml").write_text(
        f"_target_: {__name__}.Seedless\ndecay_steps: 777"
    )
    for more, steps in ([], 777), (["algo.policy.decay_steps=5"], 5):
        settings = compose(parse([f"algo={algo}", "algo/policy=mine", *more]), "conf")
        assert settings.algo["policy"]["decay_steps"] == steps


class OffByOne(UniformSampler):
    def sample(self, size, oldest, count):
        return count.expand(size), None


class NumbersOnly(UniformSampler):
    def sample(self, size, oldest, count):
        return oldest.expand(size)


@pytest.mark.parametrize("kind", ["OffByOne", "NumbersOnly"])
def test_a_faulty_sampler_is_named(kind):
    with pytest.raises(deeprl.UserError, match=rf"{kind}\.sample must return"):
        trained_briefly(f"algo.replay.sampler._target_={__name__}.{kind}")


def test_an_addon_without_a_name_is_told_how_to_get_one():
    with pytest.raises(deeprl.UserError, match="needs a name"):
        trained_briefly(f"+algo.addons._target_={__name__}.Misshapen")
