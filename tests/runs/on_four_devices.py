"""Run by test_devices.py, in a process that has four CPU devices."""

import re

import jax
import numpy as np
import optax
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rbmjax
from rbmjax import training
from rbmjax.core.devices import split
from rbmjax.model import init_model, random_visible
from rbmjax.runs.journal import Journal
from rbmjax.sampling import gibbs, run, tethered
from rbmjax.tether import Ensemble, Tether, scale_directions
from rbmjax.tether.measure import Measurement, measure_more
from rbmjax.tether.tuning import first_grid
from rbmjax.training import Plan, Trainer, ptt
from tests.reference import THRESHOLD, Enumeration, random_model
from tests.runs.test_own_state import OWN, odd_estimator

COLLECTIVES = r"all-reduce|all-gather|all-to-all|collective-permute|reduce-scatter"
HELD = Tether(scale_directions(np.ones((1, 6))), np.array([0.4]), np.array([40.0]))


@pytest.mark.parametrize(
    ("step", "colours", "args"),
    [(gibbs.step, 3, ()), (tethered.step, None, (HELD,)), (tethered.step_by_block, None, (HELD,))],
    ids=["gibbs", "site", "block"],
)
def test_a_split_sweep_sends_nothing_and_samples_the_model(key, step, colours, args):
    model = random_model(4 if colours else 6, 3, colours)
    start = np.asarray(random_visible(key, model, 20_000))
    with rbmjax.use_devices(4):
        chains = gibbs.State(jax.jit(split)(start))
        compiled = run.lower(key, step, model, chains, *args, num_sweeps=40).compile()
        visible = compiled(key, model, chains, *args)[0].visible
    assert not re.findall(COLLECTIVES, compiled.as_text())
    assert [len(shard.data) for shard in visible.addressable_shards] == [5000] * 4
    truth = Enumeration(model)
    assert truth.p_value(visible, truth.tethered(*HELD) if args else None) > THRESHOLD


def test_four_devices_of_two_slices_draw_what_one_draws(key, monkeypatch):
    """The GPUs of two hosts are of two slices."""
    monkeypatch.setattr(jax.Device, "slice_index", property(lambda x: x.id // 2), raising=False)
    with pytest.raises(ValueError, match="multi-slice"):
        jax.make_mesh((4,), ("chains",))
    model, chains = random_model(), gibbs.init(np.zeros((50, 6)))
    alone = gibbs.step(key, model, chains)[0].visible
    with rbmjax.use_devices(4):
        assert_array_equal(gibbs.step(key, model, chains)[0].visible, alone)


def rows_of_each_device(array):
    return [len(shard.data) for shard in array.addressable_shards]


def test_the_chains_and_the_reservoir_of_ptt_are_split(key, rows):
    trainer = Trainer(ptt(52), optax.sgd(0.1), rows, batch_size=32, devices=4)
    *_, last = trainer.chunks(trainer.init(key, init_model(key, rows, 4)), Plan(3, 3))
    state = last.state.estimator
    assert rows_of_each_device(state.chains) == [13] * 4
    assert rows_of_each_device(state.reservoir) == [130] * 4
    assert state.frozen.weights.is_fully_replicated and last.metrics["acceptance"] > 0.1


def test_any_estimator_is_split_when_its_run_goes_on_with_more_devices(rows, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(Journal, "note", lambda _, chunk, __: seen.append(chunk.state.estimator))
    options = OWN | {"method": odd_estimator()}
    alone = rbmjax.train(rows, num_updates=10, **options)
    for devices, updates in [(None, 4), (4, 120)]:
        run = rbmjax.train(
            rows, tmp_path, resume=True, devices=devices, num_updates=updates, **options
        )
    assert_allclose(run.model(10).weights, alone.model().weights, atol=1e-4)
    assert rows_of_each_device(seen[-1]["chains"]["visible"]) == [13] * 4
    assert (seen[-1]["calls"], seen[-1]["marks"].shape) == (120, (1, 24))


@pytest.fixture
def transfers(monkeypatch):
    """Calls that bring arrays of several devices to the host. Unlike those of one, these copy."""
    made, inside, kind = [], [], type(jax.numpy.zeros(()))
    fetch, value = jax.device_get, kind._value

    def counted(tree):
        made.extend(["device_get"] * any(isinstance(x, jax.Array) for x in jax.tree.leaves(tree)))
        inside.append(True)
        try:
            return fetch(tree)
        finally:
            inside.pop()

    def watched(array):
        made.extend([array.shape] * (not inside and len(array.sharding.device_set) > 1))
        return value.fget(array)

    monkeypatch.setattr(jax, "device_get", counted)
    monkeypatch.setattr(kind, "_value", property(watched))
    return made


def test_a_chunk_of_training_makes_one_transfer(rows, monkeypatch, transfers):
    counts, options = {}, OWN | {"method": odd_estimator()}
    monkeypatch.setattr(Journal, "note", lambda _, x, __: counts.update({x.age: len(transfers)}))
    rbmjax.train(rows, num_updates=200, devices=4, **options)
    assert counts[160] - counts[140] == 1
    assert counts[133] - counts[120] > 1  # The model of that age is kept.


@pytest.mark.parametrize("num_chains", [64, 61])
def test_a_tethered_update_exchanges_the_forces_and_sums_the_gradient(key, rows, num_chains):
    parts = training.tethered(num_chains, num_dims=2), optax.sgd(0.1), rows
    trainer = Trainer(*parts, batch_size=100, devices=4)
    state, plan = trainer.init(key, init_model(key, rows, 5)), Plan(3, 3)
    with jax.set_mesh(trainer.mesh):
        text = trainer._advance.lower(state, trainer.data, plan, 3).compile().as_text()
    found = re.findall(r" (all-[a-z-]+|collective-permute|reduce-scatter)\(.*while/body", text)
    assert sorted(found) == ["all-gather", "all-reduce"]

    shared = list(trainer.chunks(state, plan))[-1].model
    trainer = Trainer(*parts, batch_size=100)
    assert_allclose(shared.weights, list(trainer.chunks(state, plan))[-1].model.weights, atol=1e-4)


def test_a_round_of_a_profile_makes_one_transfer(key, transfers):
    model = random_model(6, 3)
    windows = first_grid(HELD.directions, np.array([[0.0], [1.0]]), rbmjax.SurveyConfig())
    ensemble = Ensemble(
        HELD.directions, windows, gibbs.State(np.zeros((4 * windows.num_windows, 6), np.uint8))
    )
    with rbmjax.use_devices(4):
        earlier, every = Measurement.empty(ensemble), np.arange(windows.num_windows)
        ends, _ = measure_more(key, tethered.step, model, ensemble, earlier, every, 5, 8)
    assert isinstance(ends.chains.visible, jax.Array)
    assert transfers == ["device_get"]


def test_rows_are_looked_up_without_a_message(key):
    model = random_model(53, 17)
    state = gibbs.State(np.zeros((256, 53), np.uint8))
    with rbmjax.use_devices(4):
        compiled = gibbs.step.lower(key, model, state).compile()
        shared = compiled(key, model, state)[1].hidden
    assert " gather(" in compiled.as_text() and not re.search(COLLECTIVES, compiled.as_text())
    assert_array_equal(shared, gibbs.step(key, model, state)[1].hidden)
