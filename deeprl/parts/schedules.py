"""Values and events as functions of the step count. They hold no state, so they resume for free."""


def linear(start: float, end: float, duration: int, step: int) -> float:
    """Moves from `start` to `end` over `duration` steps, then stays there."""
    return end if step >= duration else start + (end - start) * step / duration


def can_adapt(start: float, end: float, duration: int, step: int) -> bool:
    """Whether a learning rate on this schedule is still high enough to follow a change of input."""
    return linear(start, end, duration, step) >= start / 3


def ticks(period: int, before: int, after: int) -> int:
    """How many multiples of `period` lie in (before, after].

    Counting crossings keeps a period right however many steps are taken at once.
    """
    return after // period - before // period


def next_tick(period: int, step: int) -> int:
    return (step // period + 1) * period
