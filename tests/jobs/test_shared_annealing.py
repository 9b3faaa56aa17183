"""The annealing of the final check serves later jobs, but only where it is as good as a new one."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

import rbmjax
from rbmjax import AnnealingConfig
from rbmjax.analysis.equilibrium.annealing import start
from rbmjax.core import devices
from rbmjax.training import auto
from tests.reference import two_modes

ROUGH = AnnealingConfig(target_error=0.03)


class AnnealedAfreshError(Exception):
    pass


@pytest.fixture(scope="module")
def run(rows, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for module in "rbmjax.training.checks.outcome", "rbmjax.runs.keeper":
            patch.setattr(f"{module}.is_quickly_summed", lambda model: False)
        folder = tmp_path_factory.mktemp("shared") / "run"
        return rbmjax.train(
            rows, folder, method="pcd", num_hidden=4, num_updates=200, progress=False
        )


@pytest.fixture(autouse=True)
def configs(run, monkeypatch):
    """Those of the annealings that would have begun."""
    asked = []

    def refuse(key, model, data, config):
        asked.append(config)
        raise AnnealedAfreshError

    monkeypatch.setattr(start, "start_annealing", refuse)
    return asked


def test_evaluate_sample_and_profile_take_the_annealing_of_the_verdict(run, rows):
    kept = run.annealing_of(run.model())
    found = rbmjax.evaluate(run.path, rows, method="annealing", config=ROUGH, progress=False)
    assert found.log_z.value == kept.log_z and found.verdict.reliable
    assert abs(kept.log_z - rbmjax.evaluate(run, rows, progress=False).log_z.value) < 0.05
    assert rbmjax.sample(run, 10, config=ROUGH, progress=False).source.log_z == kept.log_z
    assert rbmjax.profile(run, config=rbmjax.SurveyConfig(effort=0.01), progress=False).centers.size


@pytest.mark.parametrize(
    "other",
    [
        {"seed": 1},
        {"age": 100},
        {"data": np.eye(24)},
        {"temperature": 0.5},
        {"config": replace(ROUGH, target_error=0.001)},
        {"config": replace(ROUGH, num_steps=50)},
    ],
)
def test_any_other_wish_gets_an_annealing_of_its_own(run, other):
    with pytest.raises(AnnealedAfreshError):
        rbmjax.sample(run, 10, **{"config": ROUGH, "progress": False} | other)


def test_a_damaged_annealing_is_made_again(run, tmp_path):
    shutil.copytree(run.path, tmp_path / "run")
    file = tmp_path / "run/annealing.npz"
    file.write_bytes(file.read_bytes()[:-50])
    with pytest.raises(AnnealedAfreshError):
        rbmjax.sample(tmp_path / "run", 10, config=ROUGH, progress=False)


def test_an_accelerator_gets_larger_defaults_and_keeps_what_is_given(configs, monkeypatch):
    on_cpu = auto.default_batch(80_500, 20_000)
    monkeypatch.setattr(devices, "is_accelerated", lambda: True)
    for config in None, AnnealingConfig():
        with pytest.raises(AnnealedAfreshError):
            rbmjax.sample(two_modes()[0], 10, config=config, progress=False)
    assert [(x.block_size, x.effort) for x in configs] == [(4096, 8), (512, 1)]
    assert auto.default_batch(80_500, 20_000) == 8 * on_cpu
