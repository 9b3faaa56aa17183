"""An annealing that goes by a clock."""

from types import SimpleNamespace

import numpy as np
import pytest

from rbmjax.analysis import anneal
from rbmjax.analysis.equilibrium.annealing import BUDGET, AnnealingConfig, procedure, result
from rbmjax.analysis.equilibrium.annealing.allowance import Allowance
from rbmjax.model import exact
from tests.reference import two_modes


def test_the_time_of_compilation_is_not_taken_for_the_speed():
    clock = SimpleNamespace(left=100.0)
    allowance = Allowance(1000, lambda: clock.left)
    for seconds, expected in [(50, 900), (2, 2400)]:
        with allowance.spending(100, "one program"):
            clock.left -= seconds
        assert allowance.sweeps == pytest.approx(expected)


@pytest.fixture
def clock(monkeypatch):
    """It counts the sweeps that are left."""
    clock, climb, descend = SimpleNamespace(left=1.5e6), procedure.climb, procedure.descend

    def timed_climb(key, model, plan, num_steps, count, size):
        clock.left -= num_steps * count
        return climb(key, model, plan, num_steps, count, size)

    def timed_descend(key, model, plan, num_steps, states, size):
        clock.left -= num_steps * len(states)
        return descend(key, model, plan, num_steps, states, size)

    monkeypatch.setattr(procedure, "climb", timed_climb)
    monkeypatch.setattr(procedure, "descend", timed_descend)
    return clock


@pytest.mark.parametrize("guess", [0.3, 5.0])
def test_an_annealing_ends_with_its_timer_however_wrong_its_effort_is(key, clock, guess):
    """A sweep takes a second."""
    model = two_modes()[0]
    config = AnnealingConfig(effort=guess * clock.left / BUDGET, target_error=1e-4)
    annealing = procedure.Annealing(key, model, None, config, lambda: clock.left)
    annealing.tune()
    result = annealing.conclude()
    assert 0 <= clock.left < 0.15e6
    assert np.abs(result.log_z - exact.log_partition(model)) < 0.03


@pytest.mark.parametrize(("effort", "is_reliable"), [(0.99, False), (1, True)])
def test_a_run_that_is_within_reach_of_a_verdict_goes_on(key, monkeypatch, effort, is_reliable):
    monkeypatch.setattr(procedure, "BUDGET", 300_000)
    monkeypatch.setattr(procedure, "_FEWEST_STEPS", 100)
    monkeypatch.setattr(procedure, "effective_samples", thinned := lambda x: len(x) / 8)
    monkeypatch.setattr(result, "effective_samples", thinned)
    found = anneal(key, two_modes()[0], config=AnnealingConfig(effort=effort))
    assert found.verdict.reliable == is_reliable and len(found.visible) < 5000


def test_a_look_keeps_to_its_share_of_the_time_when_the_machine_gets_faster(key, clock):
    config, start = AnnealingConfig(effort=0.3, target_error=1e-4), clock.left

    def timer():
        """A sweep takes a second at first, and later a quarter of that."""
        spent = start - clock.left
        return 0.6e6 - spent + 0.75 * max(spent - 0.2e6, 0)

    annealing = procedure.Annealing(key, two_modes()[0], None, config, timer)
    annealing.tune(0.5)
    before = timer()
    annealing.look(0.5)
    assert 0.3 < timer() / before < 0.6


def test_a_hurried_annealing_looks_for_no_products(key, monkeypatch):
    sizes, sketch = [], procedure.sketch_states
    monkeypatch.setattr(procedure, "sketch_states", lambda *x: sizes.append(x[-1]) or sketch(*x))
    for timer in (lambda: 10.0, None):
        procedure.Annealing(key, two_modes()[0], None, AnnealingConfig(), timer).tune()
    assert sizes == [1, 32]
