"""What `auto` chooses, and the verdict on what training has made."""

import numpy as np
import pytest

from rbmjax.data import clusters
from rbmjax.modes.clusters import find_clusters
from rbmjax.training import TrainConfig, choose, judge_training
from rbmjax.training.auto import decide, default_hidden
from rbmjax.training.checks.monitor import age_to_return_to, hold_out
from tests.reference import two_modes

CLOUD = (np.random.default_rng(0).random((500, 24)) < 0.3).astype(np.float32)


@pytest.mark.parametrize(("num_dims", "count"), [(1, 3), (2, 3), (3, 5)])
def test_the_built_in_clusters_are_counted(num_dims, count):
    found = find_clusters(clusters(num_dims).sample(np.random.default_rng(0), 600))
    assert len(found.cells.centers) == count


QUICK = {"optimizer": "normalized", "batch_size": 128}
STEERED = {"method": "steered", "balance": True}
SPARSE = {"sparsity": 0.018}
VALIDATED = {"validation": 0.1, "averaging": 0.05}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"num_hidden": 16}, STEERED | QUICK | SPARSE),
        ({"num_hidden": 500}, STEERED | QUICK | SPARSE),
        ({"num_hidden": 500, "l1": 0.0}, STEERED | QUICK | VALIDATED),
        (
            {"batch_size": 500, "balance": False},
            {"method": "steered", "optimizer": "normalized"} | SPARSE,
        ),
        ({"learning_rate": 0.05}, STEERED | {"num_chains": 500}),
        ({"optimizer": "whitened", "num_chains": 99}, STEERED),
        ({"num_hidden": 4, "stiffness": 100.0}, {"method": "tethered"}),
        ({"num_hidden": 4, "num_levels": 5}, {"method": "pt"}),
        ({"num_hidden": 500, "jumping": 0.5}, {"method": "jump"} | VALIDATED),
        ({"method": "pcd", "num_hidden": 500}, {}),
    ],
)
def test_no_choice_overrules_a_setting_and_each_has_a_reason(given, expected):
    choice = decide(TrainConfig(**given), given, (24,), 500, {})
    assert choice.settings == expected
    assert [reason.split(":")[0] for reason in choice.reasons] == [
        f"{name} {value}" for name, value in expected.items()
    ]


def test_a_config_fixes_the_optimiser_and_the_batch():
    assert choose(TrainConfig(), CLOUD, len(CLOUD)).settings == STEERED | {"num_chains": 500}


def test_the_width_grows_with_the_sites_the_rows_and_the_minutes():
    assert default_hidden((180,), 1600, None) == 100
    assert default_hidden((180,), 1600, 3) < default_hidden((180,), 10**5, 3)
    assert default_hidden((50,), 10**5, 3) < default_hidden((784,), 10**5, 3)
    assert default_hidden((784,), 10**5, 3) < default_hidden((784,), 10**5, 30)


def test_the_verdict_compares_the_weights_of_the_clusters(key):
    model, law = two_modes()

    def data(upper):
        on = np.where(np.arange(1000)[:, None] < 1000 * upper, 0.8, 0.2)
        return (np.random.default_rng(0).random((1000, 120)) < on).astype(np.uint8)

    right = data(law[61:].sum())
    assert judge_training(key, model, right).verdict.reliable
    (reason,) = judge_training(key, model, data(0.3)).verdict.reasons
    assert "0.30" in reason
    metrics = {"edge_mass": 0.2, "effective_chains": 2.0}
    assert len(judge_training(key, model, right, metrics).verdict.reasons) == 2


def test_a_fall_within_the_errors_stops_nothing():
    def history(error):
        values = {100: -8.0, 133: -8.1, 178: -8.2, 316: -8.2}
        return [
            {"age": age, "validation_log_likelihood": value, "log_z_error": error}
            for age, value in values.items()
        ]

    assert (age_to_return_to(history(0.01)), age_to_return_to(history(0.2))) == (100, None)


def test_only_rows_with_weight_are_held_out():
    weights = np.arange(100) % 2
    mask = hold_out(weights, 100, 0.2, seed=0)
    assert mask.sum() == weights[mask].sum() == 10
