import itertools

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rbmjax import RBM, InputError, analysis
from rbmjax.analysis.structure import couplings
from rbmjax.model import Potts, change_gauge
from tests.reference import Enumeration, random_model

BINARY, POTTS = random_model(6, 3, scale=2.0), random_model(5, 3, num_colours=3, scale=1.5)


def brute_force(model, reference, sites):
    """ln p, averaged over the other sites, and centred along each of `sites`."""
    table = np.log(Enumeration(model).probability).reshape([reference.shape[1]] * len(reference))
    for site, shares in enumerate(reference):
        mean = np.expand_dims(np.tensordot(table, shares, (site, 0)), site)
        table = table - mean if site in sites else mean
    table = table.squeeze().transpose(np.argsort(np.argsort(sites)))
    return table if model.weights.ndim == 3 else table[(1,) * len(sites)]


@pytest.mark.parametrize("model", [BINARY, POTTS], ids=["binary", "potts"])
@pytest.mark.parametrize("gauge", ["zero-sum", "lattice-gas", "frequencies"])
def test_couplings_up_to_fourth_order_are_those_of_the_expansion(model, gauge, monkeypatch):
    monkeypatch.setattr(couplings, "_BLOCK", 5)
    monkeypatch.setattr(couplings, "_CHUNK", 200)
    n, q = model.num_visible, model.units.num_colours
    reference = {
        "zero-sum": np.full((n, q), 1 / q),
        "lattice-gas": np.eye(q)[[0] * n],
        "frequencies": np.random.default_rng(0).dirichlet(np.ones(q), n),
    }[gauge]
    sets = [(4, 0, 2), *(x for order in (2, 3, 4) for x in itertools.combinations(range(n), order))]
    found = analysis.couplings(model, reference if gauge == "frequencies" else gauge, sets)
    assert (found.gauge, list(found.sets)) == (gauge, [2, 3, 4])
    assert found.error < 1e-10
    results = [((i,), found.fields[i]) for i in range(n)]
    results += [(pair, found.pairs[pair]) for pair in itertools.permutations(range(n), 2)]
    results += [
        (tuple(s), x) for chosen in found.sets.values() for s, x in zip(*chosen, strict=True)
    ]
    for sites, value in results:
        assert_allclose(value, brute_force(model, reference, sites), rtol=0, atol=found.error)
    assert not found.pairs[range(n), range(n)].any()
    assert np.abs(found.sets[4].values).max() > 0.005


def test_all_orders_of_spins_add_up_to_the_free_energy():
    truth = Enumeration(BINARY)
    sets = [x for order in range(3, 7) for x in itertools.combinations(range(6), order)]
    found, spins = analysis.couplings(BINARY, sets=sets), 2 * truth.visible - 1
    total = spins @ found.fields + ((spins @ found.pairs) * spins).sum(1) / 2
    total += sum(spins[:, sites].prod(-1) @ values for sites, values in found.sets.values())
    assert np.ptp(total - np.log(truth.probability)) < 1e-10


@pytest.mark.parametrize("gauge", ["zero-sum", "lattice-gas"])
def test_a_large_model_is_within_its_stated_error_also_where_two_sites_dominate(gauge, monkeypatch):
    weights = 0.1 * np.random.default_rng(0).normal(size=(60, 21, 12))
    weights[[3, 40], :, 0] *= 50
    model = RBM(weights, np.zeros((60, 21)), np.linspace(-4, 4, 12), Potts(21))
    quick = analysis.couplings(model, gauge)
    monkeypatch.setattr(couplings, "_MOST_EXACT", 10**6)
    slow = analysis.couplings(model, gauge)
    assert 0 < np.abs(quick.pairs - slow.pairs).max() < quick.error < 1e-3
    assert np.abs(quick.fields - slow.fields).max() < quick.error
    assert quick.ranking(5)[0].tolist() == [3, 40]


def test_contact_scores_follow_their_definition_and_need_no_table():
    found = analysis.couplings(POTTS)
    norms = np.linalg.norm(found.pairs[:, :, 1:, 1:], axis=(2, 3))
    others = ~np.eye(5, dtype=bool)
    means = norms.sum(1) / 4
    expected = (norms - np.outer(means, means) / norms[others].mean()) * others
    assert_allclose(found.contact_scores, expected, atol=1e-12)
    linear = RBM(0.01 * POTTS.weights, POTTS.visible_bias, POTTS.hidden_bias, POTTS.units)
    both = (analysis.couplings(linear, gauge).norms for gauge in ("zero-sum", "lattice-gas"))
    assert_allclose(*both, rtol=0.05)  # Without higher orders, the gauge does not matter.
    lean = analysis.couplings(POTTS, max_gigabytes=1e-7)
    assert lean.pairs is None
    assert_array_equal(lean.contact_scores, found.contact_scores)
    ranked = found.ranking(2)
    assert sorted(ranked.tolist()) == [[0, 3], [0, 4], [1, 4]]
    assert (np.diff(expected[tuple(ranked.T)]) <= 0).all()


@pytest.mark.parametrize("reference", [None, np.eye(3)[0], np.random.default_rng(0).random((5, 3))])
def test_a_change_of_gauge_changes_neither_the_law_nor_the_couplings(reference):
    moved, shares = change_gauge(POTTS, reference), np.ones(3) if reference is None else reference
    assert_allclose((shares[..., None] * moved.weights).sum(1), 0, atol=1e-5)
    assert_allclose((shares * moved.visible_bias).sum(1), 0, atol=1e-5)
    assert_allclose(Enumeration(moved).probability, Enumeration(POTTS).probability, rtol=1e-4)
    assert_allclose(analysis.couplings(moved).pairs, analysis.couplings(POTTS).pairs, atol=1e-5)
    assert change_gauge(BINARY) is BINARY


def test_no_weights_give_no_couplings():
    flat = RBM(0 * POTTS.weights, POTTS.visible_bias, POTTS.hidden_bias, POTTS.units)
    found = analysis.couplings(flat, sets=[(0, 1, 2)])
    assert_allclose(found.fields, change_gauge(flat).visible_bias, atol=1e-6)
    assert_allclose(found.contact_scores, 0, atol=1e-12)
    assert_allclose(found.sets[3].values, 0, atol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sets": [(0, 1, 2), (0, 1, 1)]}, "set 2 is not two or more different"),
        ({"sets": [(0, 1, 6)]}, "of 6 sites"),
        ({"sets": [(-1, 0)]}, "of 6 sites"),
        ({"sets": [0, 1, 2]}, "set 1"),
        ({"gauge": "ising"}, "one of zero-sum, lattice-gas"),
        ({"gauge": np.zeros((6, 2))}, "6 x 2 probabilities"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        analysis.couplings(BINARY, **options)


def test_what_is_too_large_is_refused():
    with pytest.raises(InputError, match="these sets would need"):
        analysis.couplings(random_model(12, 2, 21), sets=[range(12)])
    with pytest.raises(InputError, match="too large to expand"):
        analysis.couplings(jax.tree.map(lambda x: 1e5 * x, BINARY))
