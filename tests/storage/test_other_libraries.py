import itertools

import h5py
import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neural_network import BernoulliRBM

import rbmjax
from rbmjax import InputError, storage
from rbmjax.cli import main
from rbmjax.model import free_energy, hidden_mean
from tests.jobs.test_train import SMALL
from tests.reference import random_model


def write(path, kind, models, group="params/"):
    with h5py.File(path, "w") as file:
        if kind:
            file["model_type"] = kind
        for age, model in models.items():
            for name, x in zip(
                ("weight_matrix", "vbias", "hbias"), jax.tree.leaves(model), strict=True
            ):
                file[f"update_{age}/{group}{name}"] = x
    return path


@pytest.mark.parametrize("group", ["params/", ""], ids=["new", "old"])
@pytest.mark.parametrize(("kind", "colours"), [("BBRBM", None), ("PBRBM", 3)])
def test_every_model_of_an_rbms_file_is_read_and_written_again(tmp_path, kind, colours, group):
    models = {age: random_model(num_colours=colours, seed=age) for age in (9, 10, 200)}
    path = write(tmp_path / "a.h5", kind, models, group)
    rbmjax.export(path, tmp_path / "b.h5")
    for file in map(storage.open_rbms, (path, tmp_path / "b.h5")):
        assert file.ages == [9, 10, 200]
        for age, model in models.items():
            jax.tree.map(assert_array_equal, file.model(age), model)
    jax.tree.map(assert_array_equal, rbmjax.load_model(path), models[200])
    with pytest.raises(InputError, match=r"no model at age 3. It has \[9, 10, 200\]"):
        rbmjax.load_model(path, 3)


def test_spins_keep_their_law(tmp_path):
    w, a, b = arrays = [np.asarray(x, float) for x in jax.tree.leaves(random_model())]
    spins = np.array(list(itertools.product((-1, 1), repeat=6)))
    theirs = -spins @ a - np.log(2 * np.cosh(b + spins @ w)).sum(1)
    stored = rbmjax.load_model(write(tmp_path / "m.h5", "IIRBM", {1: arrays}))
    for model in (stored, rbmjax.from_spins(w, a, b)):
        ours = free_energy(model, spins > 0)
        assert_allclose(ours, theirs + w.sum() - a.sum() - b.sum(), atol=1e-4)
        for back, first in zip(rbmjax.to_spins(model), arrays, strict=True):
            assert_allclose(back, first, atol=1e-5)


def test_gaussian_hidden_units_of_rbms_have_a_variance_of_one(tmp_path):
    w, a, b = arrays = [np.asarray(x, float) for x in jax.tree.leaves(random_model())]
    rows = np.array(list(itertools.product((0, 1), repeat=6)))
    theirs = -rows @ a - ((b + rows @ w) ** 2 + np.log(2 * np.pi)).sum(1) / 2
    stored = rbmjax.load_model(write(tmp_path / "m.h5", "BGRBM", {1: arrays}))
    assert_allclose(free_energy(stored, rows), theirs, rtol=1e-5)


@pytest.mark.parametrize(
    ("kind", "models", "message"),
    [
        (None, {1: random_model()}, "no model_type"),
        ("IGRBM", {1: random_model()}, "model_type is IGRBM"),
        ("BBRBM", {}, "no saved model"),
        ("BBRBM", {1: random_model(num_colours=3)}, "not those of BBRBM"),
        ("BBRBM", {1: [np.ones((2, 3)), np.ones(3), np.ones(2)]}, "do not fit"),
    ],
)
def test_other_files_are_refused(tmp_path, kind, models, message):
    with pytest.raises(InputError, match=f"m.h5: .*{message}"):
        rbmjax.load_model(write(tmp_path / "m.h5", kind, models))


def test_a_run_is_exported_with_its_history_and_all_that_rbms_asks_for(tmp_path):
    family = rbmjax.load_data(np.random.default_rng(0).integers(5, size=(40, 4)), alphabet="rna")
    run = rbmjax.train(family, tmp_path / "run", num_updates=4, method="cd", **SMALL)
    assert main(["export", str(run.path), str(tmp_path / "m.h5"), "--age=3"]) == 0
    back = storage.open_rbms(tmp_path / "m.h5")
    assert back.ages == [0, 1, 2, 3] and back.seconds[3] == run.seconds[3] > 0
    jax.tree.map(assert_array_equal, back.model(), run.model(3))
    assert back.model().units == family.units
    with h5py.File(tmp_path / "m.h5") as file:
        assert set(file["update_3/params"]) == {"weight_matrix", "vbias", "hbias"}
        assert {"time", "flags"} <= set(file["update_3"])
        assert file["parallel_chains"].shape[1] == 4
    assert list(rbmjax.spectrum(tmp_path / "m.h5", family).ages) == back.ages


def test_files_that_rbms_wrote(public_data):
    file = storage.open_rbms(public_data / "models/rbms_genomes.h5")
    assert file.ages == [1, 6, 44, 299, 2000] and round(file.seconds[2000]) == 373
    assert file.model().weights.shape == (805, 100)
    with pytest.raises(InputError, match="no model_type"):
        rbmjax.load_model(next((public_data / "models").glob("Blume*.h5")))


def test_a_fitted_bernoulli_rbm(rows):
    with pytest.raises(InputError, match="no fitted BernoulliRBM"):
        rbmjax.from_sklearn(BernoulliRBM())
    fitted = BernoulliRBM(3, n_iter=2, random_state=0).fit(rows)
    model = rbmjax.from_sklearn(fitted)
    assert_allclose(hidden_mean(model, rows), fitted.transform(rows), atol=1e-5)
    assert_allclose(free_energy(model, rows), fitted._free_energy(rows), atol=1e-4)
