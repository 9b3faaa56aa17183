"""The shares of a budget, in whole runs on a made-up clock."""

from collections import Counter
from dataclasses import dataclass, field
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import rbmjax
from rbmjax.analysis.equilibrium.annealing import BUDGET, QUICK
from rbmjax.cli import entry, main
from rbmjax.runs import journal
from rbmjax.runs.budget import Budget, reserve
from rbmjax.runs.budget.chores import SHARES
from rbmjax.runs.keeper import Keeper
from rbmjax.training import TrainConfig, Trainer
from rbmjax.training.loop import chunk_end
from rbmjax.training.plan import next_kept_age
from tests.jobs.test_train import SIZES

SWEEP = 2e-5


@dataclass
class Machine:
    """What everything costs, in seconds. A check takes all its time, unless it is summed."""

    update: float = 0.005
    chore: float = 0.5
    need: float = np.inf  # Of the check, for 200 effective samples.
    is_summed: bool = False
    compiling: float = 3.0
    slower_from: float = np.inf
    now: float = 8.0
    spent: Counter = field(default_factory=Counter)

    def work(self, purpose, seconds):
        if purpose not in self.spent:
            self.now += self.compiling
            self.spent[purpose] += self.compiling
            start = self.now - self.compiling
            jax.monitoring.record_event_time_span("/jax/core/compile/made_up", start, self.now)
        seconds *= 2 if self.now > self.slower_from else 1
        self.now += seconds
        self.spent[purpose] += seconds

    def check(self, effort, timer):
        self.work("check", 0)
        if self.is_summed:
            self.work("check", self.need)
            return 4096
        before = self.spent["check"]
        while timer() > 0:
            self.work("check", 0.1)
        samples = 200 * (self.spent["check"] - before) / self.need
        return samples * (samples >= 200)

    def run(self, minutes, monkeypatch):
        monkeypatch.setattr(reserve, "time_sweep", lambda *_: SWEEP)
        monkeypatch.setattr(reserve, "time", SimpleNamespace(time=lambda: self.now))
        budget, age, warnings = Budget(TrainConfig(minutes=minutes), lambda: self.now, True), 0, []
        while age < (plan := budget(age)).num_updates:
            before, age = age, chunk_end(age, plan, budget.speed())
            self.work("updates", (age - before) * self.update)
            due = ["likelihoods", "probes"] * (age == next_kept_age(before) and age >= 10)
            for chore in due + ["revisions", "checkpoints"] * (age % 100 == 0):
                if budget.allows(chore):
                    with budget.spending(chore):
                        self.work(chore, self.chore)
            warnings += filter(None, [budget.warning(age)])
            if budget.is_trial_due():
                budget.try_check(None, None, self.check)
        was_enough = self.check(*budget.allot_check(None, None)) > 0
        return SimpleNamespace(was_enough=was_enough, age=age, warnings=warnings)


@pytest.mark.parametrize("minutes", [1, 5, 30])
@pytest.mark.parametrize("need", [0.001, 0.02, 0.065, 0.15, np.inf])
def test_a_run_ends_on_time_whatever_its_check_needs(monkeypatch, minutes, need):
    total = 60 * minutes
    machine = Machine(update=minutes / 500, need=need * total, compiling=1.5)
    result = machine.run(minutes, monkeypatch)
    assert 0.9 < machine.now / total <= 1
    assert result.was_enough == (need < 1)


@pytest.mark.parametrize("is_summed", [False, True])
def test_an_easy_check_leaves_its_time_to_the_updates(monkeypatch, is_summed):
    machine = Machine(update=0.02, need=0.2, is_summed=is_summed)
    assert machine.run(10, monkeypatch).was_enough
    assert 0.9 * 600 < machine.now <= 600 and machine.spent["check"] < 0.15 * 600


def test_a_long_run_gives_minutes_to_its_check_and_a_tenth_to_chores(monkeypatch):
    machine = Machine(update=0.02, chore=5.0)
    machine.run(30, monkeypatch)
    assert 300 < machine.spent["check"] < 0.25 * 1800
    assert all(machine.spent[chore] > 10 for chore in SHARES)
    assert sum(machine.spent[chore] for chore in SHARES) <= 0.1 * 1800


def test_a_short_run_does_not_compile_probes(monkeypatch):
    machine = Machine()
    machine.run(1, monkeypatch)
    assert "probes" not in machine.spent and "likelihoods" in machine.spent
    assert 54 < machine.now < 66


def test_a_machine_that_gets_busy_after_the_trial_is_not_late(monkeypatch):
    machine = Machine(update=0.02, slower_from=460)
    machine.run(10, monkeypatch)
    assert 540 < machine.now < 606


def test_too_few_minutes_are_told_with_a_time_that_does(monkeypatch):
    (warning,) = Machine(update=0.3).run(1, monkeypatch).warnings
    assert "too few to learn" in warning
    result = Machine(update=0.3).run(int(warning.split()[-2]), monkeypatch)
    assert 1000 <= result.age < 1500 and not result.warnings


def test_in_a_run_of_updates_the_effort_follows_the_work_and_not_the_clock():
    def effort(num_updates):
        budget = Budget(TrainConfig(num_updates=num_updates), clock=lambda: 1e9)
        assert all(budget.allows(chore) for chore in SHARES)
        effort, timer = budget.allot_check(None, None)
        assert timer is None
        return effort

    assert effort(100) == QUICK.effort < effort(10**5) == pytest.approx(effort(10**6) / 10)
    assert effort(10**5) * BUDGET < 0.15 * 10**5 * 500


@pytest.fixture
def ticking(monkeypatch):
    """An update takes 0.1 s and a probe or a revision 1 s, after a start of 20 s."""
    time = SimpleNamespace(age=0, chores=0.0)

    def before(owner, name, tick):
        function = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: (tick(*given), function(*given))[1])

    def chore(*_):
        time.chores += 1

    before(Keeper, "keep_model", lambda _, chunk: setattr(time, "age", chunk.age))
    before(Trainer, "revise", chore)
    before(journal, "probe_mixing", chore)
    return lambda: 20 + 0.1 * time.age + time.chores


def test_a_real_run_thins_its_probes_but_probes_and_checks_its_last_model(rows, ticking, capsys):
    run = rbmjax.train(rows, minutes=1, clock=ticking, **SIZES)
    assert run.is_finished and run.log["outcome"] and 54 < run.log["seconds"] <= 60
    probed = ~np.isnan(run.metrics["mixing_time"])
    assert probed[-1] and 2 <= probed.sum() <= 4
    assert run.log["seconds_beside_updates"]["probes"] == pytest.approx(probed.sum())
    assert "too few to learn" in capsys.readouterr().err


def test_a_timed_run_sizes_its_chunks_by_the_clock(rows, ticking, monkeypatch):
    ages = []
    monkeypatch.setattr(Keeper, "checkpoint", lambda _, chunk, __: ages.append(chunk.age))
    rbmjax.train(rows, minutes=0.6, clock=ticking, check=False, mixing=False, **SIZES)
    assert 1 < np.diff(ages[len(ages) // 2 :]).max() <= 5  # Half a second.


def test_the_minutes_of_the_command_count_from_its_start(rows, ticking, tmp_path, monkeypatch):
    readings = iter([0.0])
    monkeypatch.setattr(entry, "time", SimpleNamespace(monotonic=lambda: next(readings, ticking())))
    monkeypatch.setattr(entry, "_began", 0.0)
    np.save(tmp_path / "x.npy", rows)
    options = "--minutes=0.5 --hidden=4 --chains=53 --batch=32 --no-check --no-mixing"
    assert main(["train", f"{tmp_path}/x.npy", f"--out={tmp_path}/run", *options.split()]) == 0
    assert 80 < rbmjax.open_run(tmp_path / "run").ages[-1] <= 100
