import numpy as np
import psutil
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from deeprl.replay import PrioritizedSampler

CPU = torch.device("cpu")


def draw(sampler, size, oldest, count):
    numbers, weights = sampler.sample(size, torch.tensor(oldest), torch.tensor(count))
    return numbers.numpy(), weights.numpy()


def test_room_for_priorities_takes_no_memory_until_it_is_used():
    before, sampler = psutil.Process().memory_info().rss, PrioritizedSampler()
    sampler.attach(10**8, CPU)
    assert psutil.Process().memory_info().rss - before < 10**8


def test_after_ten_million_writes_the_proportions_are_right():
    sampler, filled = PrioritizedSampler(alpha=0.5, beta=1.0, floor=1e-20), 700
    sampler.attach(1_000, CPU)
    sampler.track(0, filled)
    random = torch.Generator().manual_seed(0)
    for _ in range(1_000):
        numbers = torch.randint(filled, (10_000,), generator=random)
        sizes = 10 ** (24 * torch.rand(10_000, generator=random) - 12)
        sampler.prioritize(numbers, sizes * (numbers % 3 > 0))
    final = torch.arange(filled) % 4
    sampler.prioritize(torch.arange(filled), -(final**2))

    numbers, weights = draw(sampler, 60_000, 0, filled)
    assert numbers.max() < filled
    shares = np.bincount(numbers % 4) / len(numbers)
    np.testing.assert_allclose(shares, [0, 1 / 6, 2 / 6, 3 / 6], atol=0.01)
    np.testing.assert_allclose(weights, 1 / (numbers % 4), rtol=1e-6)


@settings(max_examples=40)
@given(st.integers(4, 40), st.lists(st.tuples(st.integers(1, 4), st.integers(0, 3)), min_size=1))
def test_it_equals_a_dict_of_priorities(capacity, changes):
    sampler, model, largest = PrioritizedSampler(alpha=1.0, beta=1.0), {}, 1.0
    sampler.attach(capacity, CPU)
    oldest = count = 0
    for added, dropped_early in changes:
        model |= dict.fromkeys(range(count, count + added), largest)
        count += added
        oldest = min(max(oldest + dropped_early, count - capacity), count - 1)
        model = {number: mass for number, mass in model.items() if number >= oldest}
        sampler.track(oldest, count)

        numbers, weights = draw(sampler, 3_000, oldest, count)
        assert set(numbers) == set(model)
        masses = np.array([model[number] for number in numbers])
        np.testing.assert_allclose(weights, masses.min() / masses, rtol=1e-5)
        model[numbers[0]] = priority = 1.0 + count % 3
        largest = max(largest, priority)
        sampler.prioritize(torch.tensor(numbers[:1]), torch.tensor([priority]))


@pytest.mark.parametrize(("options", "halfway"), [({}, 0.7), ({"final_beta": 0.6}, 0.5)])
def test_beta_rises_over_the_run(options, halfway):
    sampler = PrioritizedSampler(alpha=1.0, beta=0.4, steps=4, **options)
    sampler.attach(8, CPU)
    sampler.track(0, 2)
    sampler.advance(2)
    sampler.prioritize(torch.tensor([0, 1]), torch.tensor([1.0, 4.0]))
    assert draw(sampler, 100, 0, 2)[1].min() == pytest.approx(4**-halfway, rel=1e-5)


@pytest.mark.parametrize("algo", ["dqn", "rainbow"])
def test_divergence_is_reported_and_not_an_index_error(train, algo):
    with pytest.raises(ValueError, match="NaN or infinite"):
        train(
            f"algo={algo} algo/replay=prioritized algo/optimizer=sgd algo.lr=1e30 "
            "algo.gradient_steps=8 steps=3000"
        )
