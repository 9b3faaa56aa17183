"""rbmjax profile."""

from pathlib import Path

from rbmjax import jobs
from rbmjax.cli.options.inputs import Order, Reading, Source, refuse_overwriting
from rbmjax.cli.options.machines import Cluster
from rbmjax.cli.options.methods import Surveying, Work, survey_config
from rbmjax.cli.options.results import announce
from rbmjax.runs.hosts import is_leader
from rbmjax.storage import save_profile
from rbmjax.storage.atomic import check_output


def command(
    model: Path,
    /,
    *,
    out: Path,
    beta: float = 1.0,
    json: bool = False,
    seed: int = 0,
    source: Source = Source(),
    order: Order = Order(),
    work: Work = Work(),
    surveying: Surveying = Surveying(),
    cluster: Cluster = Cluster(),
    reading: Reading = Reading(),
) -> None:
    """Measure the law of the order parameters, with errors and a verdict.

    Example: `rbmjax profile model.npz --data train.npy --dims 2 --out profile.npz`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms.
        out: The .npz file to write.
        beta: An inverse temperature. The law is then that of the model to this power.
        json: Print the verdict as one JSON object.
        seed: Of all random numbers.
    """
    check_output(out, ".npz")
    refuse_overwriting(out, model, source.data, reading.labels)
    options = order.keywords(surveying.dims)
    options["devices"] = cluster.join()
    subject = source.open(model)
    config = survey_config(work, surveying, subject.model)
    data = source.read(subject, reading)
    source.warn_of_selection(reading)
    profile = jobs.profile(subject, data, config=config, beta=beta, seed=seed, **options)
    if is_leader():
        save_profile(out, profile, subject.sites_with(data))
        announce(f"Wrote {out}", profile.verdict, json, out=str(out), **profile.details)
