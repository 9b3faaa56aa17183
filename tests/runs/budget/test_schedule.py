"""All clocks here are made up."""

import pytest

from rbmjax import InputError
from rbmjax.runs.budget import Budget
from rbmjax.training import Plan, TrainConfig


def record(plan, seconds, **budget):
    return {"plan": plan._asdict(), "seconds": seconds, "budget": budget, "latest_end": 2**30}


def simulate(seconds_per_update, resume=None):
    """Two minutes on a made-up clock, after ten seconds of compiling."""
    now, age, settled_at = 0.0, 0, None
    budget = Budget(TrainConfig(minutes=2), clock=lambda: now)
    if resume:
        age = resume[0]
        budget.resume(*resume)
    compiling = 10
    while age < (plan := budget(age)).num_updates:
        if settled_at is None and age >= plan.settle_from:
            settled_at = age
        count = min(20, plan.num_updates - age)
        now += compiling + count * seconds_per_update(now)
        age, compiling = age + count, 0
    return now, age, settled_at


@pytest.mark.parametrize("speed", [lambda now: 0.01, lambda now: 0.01 if now < 80 else 0.03])
def test_minutes_are_used_up_and_not_overrun(speed):
    seconds, age, settled_at = simulate(speed)
    assert 114 < seconds < 120
    assert 0.4 < settled_at / age < 0.7


def test_an_early_end_stands_whatever_time_is_left():
    budget = Budget(TrainConfig(minutes=60))
    budget.settle_early(500, learnt=200)
    assert [budget(age) for age in range(500, 600, 20)][-1] == Plan(700, 500)


def test_one_slow_chunk_does_not_start_the_settling():
    _, age, settled_at = simulate(lambda now: 4.0 if 10.3 < now < 10.5 else 0.01)
    assert 0.4 < settled_at / age < 0.7


def test_a_resumed_run_gets_the_time_that_was_left():
    seconds, _, settled_at = simulate(
        lambda now: 0.01, resume=(8000, record(Plan(11_000, 5500), 90.0, minutes=2))
    )
    assert 24 < seconds < 30
    assert settled_at == 8000


def test_a_budget_can_grow_but_not_shrink_into_the_past():
    budget = Budget(TrainConfig(num_updates=300))
    budget.resume(200, record(Plan(200, 100), 5.0, num_updates=200))
    assert budget(200) == Plan(300, 200)
    with pytest.raises(InputError, match="200 updates already"):
        Budget(TrainConfig(num_updates=150)).resume(
            200, record(Plan(200, 100), 5.0, num_updates=200)
        )
    with pytest.raises(InputError, match=r"2\.00 minutes already"):
        Budget(TrainConfig(minutes=1)).resume(200, record(Plan(200, 100), 120.0, num_updates=200))
