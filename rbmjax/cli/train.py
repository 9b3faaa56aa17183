"""rbmjax train."""

from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from cyclopts import Parameter

from rbmjax.analysis.dynamics.short_runs import Start
from rbmjax.cli.entry import seconds_since_start
from rbmjax.cli.options.effects import excuse, given
from rbmjax.cli.options.inputs import HeldOut, Reading
from rbmjax.cli.options.machines import Cluster
from rbmjax.cli.options.results import print_json
from rbmjax.data import Sites
from rbmjax.jobs import train
from rbmjax.jobs.train import CHECKPOINT_SECONDS
from rbmjax.model.units import HIDDEN_KINDS
from rbmjax.runs.hosts import is_leader
from rbmjax.runs.sequel import next_command
from rbmjax.runs.subject import reading_for
from rbmjax.storage import Run
from rbmjax.storage.arrays import read_array
from rbmjax.training.config import OptimizerName
from rbmjax.training.methods import AUTO, METHODS

Method: TypeAlias = Literal[AUTO, *METHODS]  # type: ignore[valid-type]
Kind: TypeAlias = Literal[*HIDDEN_KINDS]  # type: ignore[valid-type]


def command(
    data: str,
    /,
    *,
    out: Path,
    method: Method | None = None,
    hidden: int | None = None,
    hidden_units: Kind | None = None,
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
    l1: float | None = None,
    sparsity: float | None = None,
    l1_squared: float | None = None,
    colour_prior: float | None = None,
    settling: float | None = None,
    centered: Annotated[bool | None, Parameter(negative="--no-centered")] = None,
    averaging: float | None = None,
    validation: float | None = None,
    sample_weights: Path | None = None,
    identity: float | None = None,
    initial: str | None = None,
    chain_start: Start | None = None,
    damping: float | None = None,
    levels: int | None = None,
    components: int | None = None,
    jumping: float | None = None,
    dims: int | None = None,
    directions: Path | None = None,
    stiffness: float | None = None,
    spacing: float | None = None,
    balance: Annotated[bool | None, Parameter(negative="--no-balance")] = None,
    conditional: bool = False,
    resample: bool = False,
    local: Annotated[bool | None, Parameter(negative="--no-local")] = None,
    stretch: int | None = None,
    check: Annotated[bool, Parameter(negative="--no-check")] = True,
    mixing: Annotated[bool, Parameter(negative="--no-mixing")] = True,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    json: bool = False,
    cluster: Cluster = Cluster(),
    held_out: HeldOut = HeldOut(),
    reading: Reading = Reading(),
) -> None:
    """Train an RBM into a run folder. The likelihood of --test is logged, and steers nothing.

    Example: `rbmjax train genomes.npy --out run --hidden 100 --minutes 3`

    Args:
        data: A data file, an alignment, a folder of pictures, or a built-in set such as clusters2d.
        out: The run folder.
        method: The estimator of the model term. By default auto chooses it and its settings.
        hidden: Hidden units. 100, or more as the data and the minutes allow.
        hidden_units: Their kind. binary by default.
        updates: The length of the run. 5,000 by default.
        minutes: The wall time of the whole command instead.
        sweeps: Per update: measured by steered, 10 for pcd, cd, rdm and tap, 2 for ptt, else 1.
        chains: 128 for steered, as needed for tethered, the batch for cd, 200 for pt, 32 for
            guarded, else 500.
        batch: Rows per update. 500, but auto chooses 128.
        rate: 0.1 for whitened, 0.01 sgd, 0.001 adam, 0.005 normalized and 0.015 for rmsprop.
        resume: Go on with the run, with its stored settings. A larger budget extends it.
        seed: Of all random numbers. 0 by default.
        optimizer: whitened, but auto chooses normalized unless a rate is given.
        l2: The penalty on the squared weights. By default 2 over the number of rows.
        l1: That on their absolute values. By default 4 over the rows (4√q for Potts), to 0.001.
        sparsity: That on ln(1 + |weight|), in their place. auto chooses it from the rows.
        l1_squared: That on each unit's squared sum of |weights|, which makes units readable.
        colour_prior: One that gives similar colours similar weights. auto sets it for alignments.
        settling: The last share of the run, in which the rate falls to zero. 0.5 by default.
        centered: Optimise in centred coordinates, as by default.
        averaging: The model is the mean over about this last share of the updates. 0 is off.
        validation: The share of the rows that is held out to stop early. 0 is off.
        sample_weights: An .npy file with a weight for each row.
        identity: At which similar rows share their weight: 0.8 for an alignment. 0 is off.
        initial: A model to start from, or low-rank to fit one first. --hidden may add units.
        chain_start: Of rdm, tap and pcd: noise by default, the data's means, or but for rdm data.
        damping: Of the iterations of tap. 0.5 by default.
        levels: Temperatures of pt. 10 by default.
        components: The most in the proposal of jump. 32 by default.
        jumping: The share of its chains that jump in each sweep.
        dims: Tethered directions. By default those above a gap in the spectrum, up to 4.
        directions: An .npy file with one per row, instead of the principal components.
        stiffness: Of the tether. By default 100 times the number of sites.
        spacing: Between its windows. By default as fine as the chains allow.
        balance: Have the check correct the clusters' weights. On for auto, tethered and ptt.
        conditional: Make the labels part of the model, for classify and sample --label.
        resample: Train on a draw of the rows, by --seed. Several such runs give couplings errors.
        local: Each hidden unit sees a stretch of sites. auto chooses it for long, linked rows.
        stretch: The sites in such a stretch. 1,000 by default.
        check: Anneal the final model for a verdict, as by default.
        mixing: Log the mixing time, which tells the regime, as by default.
        checkpoint_seconds: The time between checkpoints.
        json: Print the verdict, the choices and any next command as one JSON object.
    """
    devices = cluster.join()
    dataset = reading.load(data, beside=held_out.test, withheld=held_out.withheld)
    sites = dataset.sites or Sites(dataset.visible.shape[1])
    test = held_out.load(reading, reading_for(dataset.units, sites), beside=data)
    earlier = Run(out).log.get("metrics") if resume else None
    run = train(
        dataset,
        out,
        test=test,
        sample_weights=None if sample_weights is None else read_array(sample_weights),
        directions=None if directions is None else read_array(directions),
        optimizer=optimizer,
        resume=resume,
        devices=devices,
        check=check,
        mixing=mixing,
        identity=identity,
        initial=initial,
        chain_start=chain_start,
        damping=damping,
        checkpoint_seconds=checkpoint_seconds,
        advise=False,
        clock=seconds_since_start,
        method=method,
        num_hidden=hidden,
        num_updates=updates,
        minutes=minutes,
        num_sweeps=sweeps,
        num_chains=chains,
        batch_size=batch,
        learning_rate=rate,
        l2=l2,
        l1=l1,
        sparsity=sparsity,
        balance=balance,
        conditional=conditional or None,
        resample=resample or None,
        hidden_units=hidden_units,
        l1_squared=l1_squared,
        colour_prior=colour_prior,
        local=local,
        stretch=stretch,
        settling=settling,
        centered=centered,
        averaging=averaging,
        validation=validation,
        num_levels=levels,
        num_components=components,
        jumping=jumping,
        num_dims=dims,
        stiffness=stiffness,
        spacing=spacing,
        seed=seed,
    )
    if not is_leader():
        return
    metrics = run.log["metrics"]
    if earlier and metrics[-1]["age"] == earlier[-1]["age"]:
        excuse("on a run that had ended: use rbmjax evaluate", test=held_out.test)
    elif "test_log_likelihood" not in metrics[-1]:
        excuse("on so short a run with --no-check", test=held_out.test)
    sequel = None
    if (advice := run.advice) is not None:
        files = {"sample_weights": sample_weights, "directions": directions, "initial": initial}
        carried = given(reading, held_out, cluster, **files, json=json)
        carried |= {} if mixing else {"mixing": False}
        if checkpoint_seconds != CHECKPOINT_SECONDS:
            carried["checkpoint_seconds"] = checkpoint_seconds
        sequel = next_command(run, advice, data, carried)
    if json:
        print_json(**_facts(run), next_command=sequel)
    else:
        print(_summary(run) + (f"\nTo {advice.action}: {sequel}" if advice else ""))


def _facts(run: Run) -> dict[str, object]:
    last, regime = run.log["metrics"][-1], run.regime
    return {
        "out": str(run.path),
        **run.verdict._asdict(),
        "method": run.method,
        "choice": run.description["choice"],
        "regime": regime and regime.name,
        "sweeps": regime and regime.num_sweeps,
        "mixing_time": regime and regime.mixing_time._asdict(),
        "updates": run.ages[-1],
        "stopped_early": run.log["dead_end"] is not None,
        **{name: value for name, value in last.items() if "log_" in name},
    }


def _summary(run: Run) -> str:
    log, last = run.log, run.log["metrics"][-1]
    verdict = (
        "reliable" if run.verdict.reliable else "NOT reliable" if log["outcome"] else "unchecked"
    )
    lines = [
        f"Trained {run.path} by {run.method} for {run.ages[-1]:,} updates "
        f"in {log['seconds']:.0f} s: {verdict}."
    ]
    if log["dead_end"] is not None:
        lines.append("It stopped learning early, because it began to overfit.")
    if "test_log_likelihood" in last:
        value, error = last["test_log_likelihood"], last["log_z_error"]
        lines.append(f"Held-out log-likelihood: {value:.2f} ± {error:.2f} nats per sample.")
    return "\n".join([*lines, f"To look at it: rbmjax report {run.path}"])
