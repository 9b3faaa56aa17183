"""rbmjax train."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from rbmjax.cli.options import Reading
from rbmjax.runs import train
from rbmjax.storage.arrays import read_array
from rbmjax.training.config import Method, OptimizerName


def command(
    data: str,
    /,
    *,
    out: Path,
    test: str | None = None,
    test_array: str | None = None,
    method: Method | None = None,
    hidden: int | None = None,
    updates: int | None = None,
    minutes: float | None = None,
    sweeps: int | None = None,
    chains: int | None = None,
    batch: int | None = None,
    rate: float | None = None,
    resume: bool = False,
    seed: int | None = None,
    optimizer: OptimizerName | None = None,
    l2: float | None = None,
    settling: float | None = None,
    centered: Annotated[bool | None, Parameter(negative="--no-centered")] = None,
    sample_weights: Path | None = None,
    dims: int | None = None,
    directions: Path | None = None,
    stiffness: float | None = None,
    spacing: float | None = None,
    checkpoint_seconds: float = 20.0,
    reading: Reading = Reading(),
) -> None:
    """Train an RBM into a run folder.

    Example: `rbmjax train genomes.npy --out run --hidden 100 --minutes 3`

    Args:
        data: A data file, or a built-in set such as clusters2d.
        out: The run folder.
        test: Held-out data, whose free energy is logged. They never steer training.
        test_array: Which array of the held-out file, if not that of --array.
        method: The estimator of the model term. tethered by default.
        hidden: Hidden units. 100 by default.
        updates: The length of the run. 5,000 by default.
        minutes: Its length in wall time instead.
        sweeps: Per update: 1 for tethered, 10 for the others.
        chains: As the windows need for tethered, the batch for cd, 500 for the others.
        batch: Rows per update. 500 by default.
        rate: The learning rate: 0.1 for whitened, 0.01 for sgd, 0.001 for adam.
        resume: Go on with the run, with its stored settings. A larger budget extends it.
        seed: Of all random numbers. 0 by default.
        optimizer: whitened by default.
        l2: The penalty on the weights. By default 8 over the number of rows.
        settling: The last share of the run, in which the rate falls to zero. 0.5 by default.
        centered: Optimise in centred coordinates, as by default.
        sample_weights: An .npy file with a weight for each row.
        dims: Tethered directions. By default those above a gap in the spectrum, up to 3.
        directions: An .npy file with one per row, instead of the principal components.
        stiffness: Of the tether. By default 100 times the number of sites.
        spacing: Between its windows. By default as fine as the chains allow.
        checkpoint_seconds: The time between checkpoints.
    """
    test_reading = replace(reading, array=test_array or reading.array)
    run = train(
        reading.load(data),
        out,
        test=None if test is None else test_reading.load(test),
        sample_weights=None if sample_weights is None else read_array(sample_weights),
        directions=None if directions is None else read_array(directions),
        optimizer=optimizer,
        resume=resume,
        checkpoint_seconds=checkpoint_seconds,
        method=method,
        num_hidden=hidden,
        num_updates=updates,
        minutes=minutes,
        num_sweeps=sweeps,
        num_chains=chains,
        batch_size=batch,
        learning_rate=rate,
        l2=l2,
        settling=settling,
        centered=centered,
        num_dims=dims,
        stiffness=stiffness,
        spacing=spacing,
        seed=seed,
    )
    print(f"Trained {out} for {run.ages[-1]:,} updates in {run.log['seconds']:.0f} s.")
    print(f"To look at it: rbmjax report {out}")
