"""What `auto` chooses, and the verdict on what training has made."""

import numpy as np
import pytest

from rbmjax.data import clusters
from rbmjax.modes.clusters import find_clusters
from rbmjax.training import TrainConfig, choose, judge_training
from rbmjax.training.checks.monitor import age_to_return_to, hold_out
from tests.reference import two_modes

CLOUD = (np.random.default_rng(0).random((500, 24)) < 0.3).astype(np.float32)


@pytest.mark.parametrize(("num_dims", "count"), [(1, 3), (2, 3), (3, 5)])
def test_the_built_in_clusters_are_counted(num_dims, count):
    found = find_clusters(clusters(num_dims).sample(np.random.default_rng(0), 600))
    assert len(found.cells.centers) == count


@pytest.mark.parametrize(
    ("clustered", "settings", "expected"),
    [
        (True, {"num_hidden": 16}, {"method": "jump", "jumping": 0.9, "num_chains": 250}),
        (True, {"num_hidden": 500, "validation": 0}, {"method": "jump", "jumping": 0.9}),
        (False, {"num_hidden": 16, "num_chains": 99}, {"method": "jump", "jumping": 0.1}),
        (False, {"num_hidden": 500}, {"method": "pcd", "validation": 0.1, "averaging": 0.05}),
        (True, {"num_hidden": 4, "stiffness": 100.0}, {"method": "tethered"}),
        (True, {"num_hidden": 4, "num_levels": 5}, {"method": "pt"}),
        (True, {"method": "pcd", "num_hidden": 500}, {}),
    ],
)
def test_choices_follow_the_data_and_each_has_a_reason(rows, clustered, settings, expected):
    data = rows.astype(np.float32) if clustered else CLOUD
    choice = choose(TrainConfig(**settings), data, len(data))
    assert choice.settings == expected
    assert [reason.split(":")[0] for reason in choice.reasons] == [
        f"{name} {value}" for name, value in expected.items()
    ]


def test_wide_potts_models_get_quick_updates_unless_told_otherwise():
    one_hot = np.eye(3, dtype=np.float32)[np.random.default_rng(0).integers(3, size=(500, 24))]
    choice = choose(TrainConfig(num_hidden=300, num_chains=99), one_hot, 10**6)
    assert choice.settings == {"method": "pcd", "num_sweeps": 1, "learning_rate": 0.2}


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
