"""Whole training updates on the genomes, with 100 hidden units and a batch of 500."""

from functools import partial

import jax
import numpy as np

from experiments.benchmarks import peers
from experiments.benchmarks.timing import Job, overheads, race, record
from experiments.harness import public_data
from rbmjax import training
from rbmjax.model import init_model
from rbmjax.sampling import tethered
from rbmjax.tether import Tether, time_average
from rbmjax.training.loop import updates_until

NUM_UPDATES, NUM_HIDDEN, SIZE = 5, 100, 500
ESTIMATORS = {
    "pcd-10": training.pcd(SIZE, 10),
    "steered": training.steered(SIZE),
    "jump-1": training.jump(SIZE, 1),
    "tethered-1": training.tethered(None, 1),
    "tethered-10": training.tethered(None, 10),
}


def genomes() -> np.ndarray:
    return np.load(public_data("genomes/snp805_train.npy"))


def start(
    estimator: training.Estimator, data: np.ndarray, devices: int | None = None
) -> tuple[training.Trainer, training.TrainState]:
    """After enough updates for the tether's forces to mean something."""
    key, optimizer = jax.random.key(0), training.whitened_sgd(data, NUM_HIDDEN)
    trainer = training.Trainer(estimator, optimizer, data, batch_size=SIZE, devices=devices)
    state = trainer.init(key, init_model(key, data, NUM_HIDDEN))
    *_, chunk = trainer.chunks(state, training.make_plan(20, settling=0))
    return trainer, chunk.state


def compiled_updates(trainer: training.Trainer, state: training.TrainState) -> partial:
    until = int(state.age) + NUM_UPDATES
    loop = jax.jit(partial(updates_until, trainer.update))
    return partial(loop, state, trainer.data, training.Plan(until, until), until)


def make_job(name: str, data: np.ndarray | None = None) -> Job:
    data = genomes() if data is None else data
    if name == "rbms pcd-10":
        weights = 0.01 * np.random.default_rng(0).standard_normal((data.shape[1], NUM_HIDDEN))
        return peers.rbms_updates(weights.astype(np.float32), data, SIZE, NUM_UPDATES)
    return compiled_updates(*start(ESTIMATORS[name], data))


def its_sweeps(state: training.TrainState) -> Job:
    """The sweeps of the updates `tethered-10`, and nothing else."""
    chains, directions, (windows, window_of, _), *_ = state.estimator
    held = Tether(directions, windows.centers[window_of], windows.stiffness)
    arguments = state.key, tethered.step, state.model, chains, held, 10 * NUM_UPDATES, _force
    return partial(time_average, *arguments)


def measure(rounds: int) -> None:
    jobs = {name: make_job(name) for name in (*ESTIMATORS, "rbms pcd-10")}
    state = jobs["tethered-10"].args[0]
    times = race(jobs | {"sweeps": its_sweeps(state)}, rounds)
    for name in jobs:
        row = {"milliseconds": 1000 * times[name] / NUM_UPDATES}
        if name == "pcd-10":
            row["speedup_on_rbms"] = times["rbms pcd-10"] / times[name]
        if name == "tethered-10":
            row["share_in_sweeps"] = times["sweeps"] / times[name]
            row["chains"] = len(state.estimator.phase)
        record("updates", method=name, **row, **overheads(partial(make_job, name)))


def _force(model: object, state: tethered.State, info: tethered.Info, held: Tether) -> jax.Array:
    return info.force
