import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbmjax
from rbmjax.analysis.equilibrium import plain_annealing
from rbmjax.model import as_dense
from rbmjax.training.local import are_linked_locally, wiring_for
from rbmjax.training.methods import METHODS

QUIET = {"check": False, "mixing": False, "progress": False}


def chromosomes(num_rows, num_sites, seed=0):
    """Each site repeats the one before it, but for a change in one case of twenty."""
    flips = np.random.default_rng(seed).random((num_rows, num_sites)) < 0.05
    flips[:, 0] = np.arange(num_rows) % 2
    return (flips.cumsum(1) % 2).astype(np.uint8)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("local") / "run"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain_annealing, "_MOST_DENSE_WEIGHTS", 0)
        test = chromosomes(50, 61, seed=1)
        return rbmjax.train(
            chromosomes(600, 61),
            out,
            test=test,
            stretch=16,
            num_updates=600,
            mixing=False,
            progress=False,
        )


def test_it_learns_each_site_from_its_neighbours(run):
    test = chromosomes(200, 61, seed=1)
    found = rbmjax.impute(run, test, leave_one_out=True, progress=False)
    assert run.method == "guarded" and np.mean((found.probability > 0.5) == test) > 0.93
    assert run.metrics["test_log_likelihood"][-1] > -25  # Independent sites have −42.


def test_a_run_keeps_it_compact_and_hands_out_an_ordinary_model(run, tmp_path):
    compact, dense = run.model(compact=True), run.model()
    assert compact.weights.shape[1] < dense.weights.shape[1] == dense.num_hidden
    rbmjax.export(run, tmp_path / "m.npz")
    arrays = dict(np.load(tmp_path / "m.npz"))
    assert_array_equal(arrays["weights"], dense.weights)
    assert_array_equal(rbmjax.load_model(tmp_path / "m.npz", compact=True).weights, compact.weights)
    arrays["weights"][0, -20] = 1  # Beyond the stretch of that unit.
    np.savez(tmp_path / "edited.npz", **arrays)
    edited = rbmjax.load_model(tmp_path / "edited.npz", compact=True)
    assert_array_equal(edited.weights, arrays["weights"])


def test_dense_analyses_take_it(run):
    own, dense = (rbmjax.couplings(x, progress=False).pairs for x in (run, run.model()))
    assert_allclose(own, dense)
    assert np.diagonal(own, 1).mean() > 10 * np.abs(np.diagonal(own, 20)).mean()


def test_auto_tells_linked_sites_from_shuffled_ones():
    rows = chromosomes(200, 4000)
    assert are_linked_locally(rows) and not are_linked_locally(rows[:, :3000])
    assert not are_linked_locally(np.random.default_rng(0).permutation(rows, axis=1))


def test_the_weights_of_a_site_do_not_grow_with_the_row():
    short, long = (wiring_for(n, n // 2) for n in (20_000, 200_000))
    assert abs(short.num_slots - long.num_slots) < 30


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"local": False, "stretch": 5}, "only a local model"),
        ({"local": True, "conditional": True}, "cannot be conditional"),
        ({"local": True, "num_hidden": 3}, "needs more than"),
        ({"local": True, "initial": "low-rank"}, "start from a local one"),
    ],
)
def test_what_cannot_be_local_is_refused(rows, settings, message):
    with pytest.raises(rbmjax.InputError, match=message):
        rbmjax.train(rows, **settings)


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_every_method_trains_it(rows, method):
    run = rbmjax.train(rows, method=method, stretch=8, num_hidden=50, num_updates=300, **QUIET)
    model = run.model(compact=True)
    assert model.is_local
    shuffled = np.random.default_rng(0).permuted(rows, axis=0)
    energies = [rbmjax.free_energies(as_dense(model), x).mean() for x in (rows, shuffled)]
    assert energies[0] < energies[1] - 1
