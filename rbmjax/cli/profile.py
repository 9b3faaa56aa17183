"""rbmjax profile."""

from pathlib import Path

from rbmjax import runs
from rbmjax.cli.options import Reading, Subject, Surveying, refuse_overwriting
from rbmjax.cli.results import announce, warn_if_unfinished
from rbmjax.storage import load_model, save_profile
from rbmjax.storage.atomic import check_output


def command(
    model: Path,
    /,
    *,
    out: Path,
    json: bool = False,
    seed: int = 0,
    subject: Subject = Subject(),
    surveying: Surveying = Surveying(),
    reading: Reading = Reading(),
) -> None:
    """Measure the law of the order parameters, with errors and a verdict.

    Example: `rbmjax profile model.npz --data train.npy --dims 2 --out profile.npz`

    Args:
        model: A run folder or a model .npz.
        out: The .npz file to write.
        json: Print the verdict as one JSON object.
        seed: Of all random numbers.
    """
    check_output(out, ".npz")
    refuse_overwriting(out, model, subject.data)
    keywords = subject.keywords(load_model(model, subject.age), reading) | surveying.keywords()
    warn_if_unfinished(model, subject.age)
    profile = runs.profile(model, seed=seed, **keywords)
    save_profile(out, profile)
    num_windows, num_dims = profile.centers.shape
    checks = profile.checks._asdict()
    announce(out, profile.verdict, json, dims=num_dims, windows=num_windows, checks=checks)
