"""Make a run fail in each way, follow its advice, and see the failure go."""

import json
import shlex
from dataclasses import fields, replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

import rbmjax
from rbmjax.analysis.equilibrium.annealing.procedure import Annealing
from rbmjax.cli import main
from rbmjax.cli.app import app
from rbmjax.runs.budget import Budget, reserve
from rbmjax.runs.sequel import next_command
from rbmjax.storage import Run
from rbmjax.training import Advice, TrainConfig
from rbmjax.training.auto import decide
from rbmjax.training.checks import outcome
from rbmjax.training.checks.advice import REMEDIES, Attempt, advise
from rbmjax.training.methods import METHODS, resolve
from tests.jobs.test_train import SIZES

QUIET = {"progress": False, "mixing": False}
STRAY = rbmjax.RBM(np.resize(np.float32([10, -10]), (24, 1)), np.zeros(24, "f"), np.float32([-60]))
"""All its mass is far from the data, where the chains of `cd` never come."""


@pytest.fixture(autouse=True)
def short_checks(monkeypatch):
    monkeypatch.setattr(reserve, "effort_for_work", lambda *_: 0.01)


def failures(run):
    return run.log["outcome"].get("failures", [])


def test_a_model_that_has_learnt_nothing_is_told_so_with_a_command_that_helps(
    rows, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    np.savez("my rows.npz", a=rows, b=rows[:5])
    line = "train 'my rows.npz' --array a --out run --hidden 4 --chains 53 --batch 32 --updates 3"
    assert main([*shlex.split(line), "--json"]) == 0
    output, said = capsys.readouterr()
    first = json.loads(output)
    assert (first["reliable"], first["regime"]) == (False, "untrained")
    assert "has learnt nothing" in said and "learns a distribution" not in said
    assert "--resume" in first["next_command"]
    assert main(shlex.split(first["next_command"])[1:]) == 0
    second = json.loads(capsys.readouterr().out)
    assert second["reliable"] and second["next_command"] is None and second["regime"] != "untrained"


def test_independent_sites_are_not_blamed_even_if_rows_are_drawn_twice():
    rng = np.random.default_rng(0)
    rows = (rng.random((300, 24)) < np.linspace(0, 0.9, 24)).astype(np.uint8)
    run = rbmjax.train(rows, num_updates=3, progress=False, **SIZES)
    assert run.verdict.reliable and run.regime.name == "equilibrium" and run.advice is None
    weights = rng.random(300) ** 20
    run = rbmjax.train(rows, sample_weights=weights, num_updates=1, check=False, **SIZES)
    assert run.regime.name == "equilibrium"


@pytest.mark.parametrize(
    ("kinds", "mistake"),
    [
        (
            {"likelihood", "weights"},
            {"method": "cd", "num_sweeps": 1, "initial": STRAY, "l1": 0.0, "l2": 0.0},
        ),
        ({"rounding"}, {"learning_rate": 1e6, "l1": 0.0, "l2": 0.0}),
        ({"edge", "chains"}, {"method": "tethered", "num_chains": 9, "num_updates": 300}),
    ],
)
def test_the_call_that_is_advised_gives_a_reliable_run(rows, capsys, kinds, mistake):
    run = rbmjax.train(rows, mixing=False, **SIZES | {"num_updates": 600} | mistake)
    assert kinds <= set(failures(run))
    call = capsys.readouterr().err.splitlines()[-1].partition(": ")[2]
    assert eval(call, {"rbmjax": rbmjax, "data": rows, "initial": STRAY}).verdict.reliable


def test_a_check_that_fails_gets_more_time_or_else_an_easier_model(rows, monkeypatch):
    """No model this small is hard to anneal, so the annealing is made to need what is given."""

    def needing(need):
        class Needy(Annealing):
            def __init__(self, key, model, rows, config, timer):
                super().__init__(key, model, rows, outcome.check_config(0.01))
                self.is_enough = config.effort >= need(model)

            def conclude(self):
                found = super().conclude()
                failed = replace(found, checks=found.checks._replace(effective_samples=1.0))
                return found if self.is_enough else failed

        return Needy

    def follow(**settings):
        run = rbmjax.train(rows, **QUIET, **SIZES, **settings)
        assert failures(run) == ["unchecked"]
        assert rbmjax.train(rows, **QUIET, **run.advice.settings).verdict.reliable
        return run.advice.settings

    monkeypatch.setattr(outcome, "is_quickly_summed", lambda model: False)
    with monkeypatch.context() as patch:
        patch.setattr(outcome, "start_annealing", needing(lambda model: 0.2))
        patch.setattr(Budget, "allot_check", lambda x, *_: (x.plan.num_updates / 24_000, None))
        assert follow(num_updates=600)["num_updates"] > 600
    monkeypatch.setattr(Budget, "allot_check", lambda *_: (0.25, None))
    monkeypatch.setattr(
        outcome, "start_annealing", needing(lambda x: np.linalg.norm(x.weights) / 7)
    )
    assert follow(num_updates=600)["l2"] > 2 / len(rows)


def attempt(config, **facts):
    known = {"last": {"age": 5000, "seconds": 100.0}, "num_clusters": 3, "regime": "assisted"}
    return Attempt(config, {}, 500, 1000.0, True, False, False)._replace(**known | facts)


@pytest.mark.parametrize("failure", get_args(outcome.Failure))
@pytest.mark.parametrize("method", METHODS)
def test_advice_that_is_followed_again_and_again_never_repeats_a_run(failure, method):
    tried, is_extended = [TrainConfig(method=method, minutes=1, num_chains=500)], False
    for _ in range(6):
        last = tried[-1]
        advice = advise(
            failure, attempt(last, num_chains=last.num_chains, was_extended=is_extended)
        )
        config = (
            replace(last, **advice.settings) if advice.resume else TrainConfig(**advice.settings)
        )
        assert config not in tried
        config = replace(config, **decide(config, vars(config), (24,), 1000, {}).settings)
        resolve(config.method, vars(config))
        tried.append(config)
        is_extended = advice.resume
    assert set(REMEDIES) == set(get_args(outcome.Failure))


def test_a_method_that_auto_chose_is_not_advised():
    def after(method, **facts):
        chosen = {"method": method, "optimizer": "normalized", "balance": method == "steered"}
        return advise("weights", attempt(TrainConfig(num_hidden=400), chosen=chosen, **facts))

    refused = {"age": 5000, "acceptance": 0.0}
    assert after("steered", last=refused) == Advice(
        "train for longer", True, {"num_updates": 15_000}
    )
    slower = after("steered", was_extended=True).settings
    assert slower["learning_rate"] < 0.005 and slower["optimizer"] == "normalized"
    assert after("jump", last=refused, has_own_parts=True).settings["num_hidden"] == 200
    assert after("jump").settings == after("pcd").settings == {"num_hidden": 400}
    unsettled = advise("weights", attempt(TrainConfig(settling=0.0)))
    assert not unsettled.resume and "settling" not in unsettled.settings
    assert after("pcd", regime="equilibrium").resume


def test_a_command_can_carry_every_setting_into_a_free_folder(tmp_path):
    settings = dict.fromkeys((field.name for field in fields(TrainConfig)), 1)
    settings |= {"method": "cd", "optimizer": "sgd", "centered": False, "chain_start": "means"}
    settings |= {"balance": False, "conditional": True, "local": False, "resample": True}
    settings |= {"hidden_units": "relu"}
    for name in ("run/initial.npz", "run-2/taken"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    carried = {"only": ("A B", "C"), "alphabet": "-AC", "mixing": False}
    line = next_command(Run(tmp_path / "run"), Advice("", False, settings), "x.fa", carried)
    parsed = app.parse_args(shlex.split(line)[1:], exit_on_error=False)[1].arguments
    assert (parsed["out"], Path(parsed["initial"]).name) == (tmp_path / "run-3", "initial.npz")
    assert (parsed["reading"].only, parsed["reading"].alphabet) == (("A B", "C"), "-AC")
    assert (parsed["centered"], parsed["mixing"], parsed["rate"]) == (False, False, 1)
