"""The main job on built-in clusters, where the truth is known."""

from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from rbmjax.core.errors import InputError, require_count
from rbmjax.data import clusters, load_data
from rbmjax.jobs.train import train
from rbmjax.jobs.write_report import Report, write_report
from rbmjax.model import exact
from rbmjax.runs.settings import keys_of
from rbmjax.storage import Run
from rbmjax.storage.atomic import PathName
from rbmjax.storage.run_folder import is_vacant
from rbmjax.tether import SurveyConfig

_NUM_DIMS = 1
_NUM_HIDDEN = 16  # Few enough to sum over, so that no score rests on the method under test.
_NUM_SAMPLES = 10_000


class Score(NamedTuple):
    log_likelihood: float  # Nats per held-out sample.
    masses: np.ndarray


class Demo(NamedTuple):
    """Printing it gives the table of results."""

    truth: Score
    scores: dict[str, Score]
    report: Report

    def __repr__(self) -> str:
        lines = [f"{'':10}{'log-likelihood':>14}{'gap':>7}   {'cluster weights':18}distance"]
        for name, (log_likelihood, masses) in {"truth": self.truth, **self.scores}.items():
            gap = self.truth.log_likelihood - log_likelihood
            distance = np.abs(masses - self.truth.masses).sum() / 2
            weights = " ".join(f"{mass:.2f}" for mass in masses)
            lines.append(f"{name:10}{log_likelihood:14.2f}{gap:7.2f}   {weights:18}{distance:8.2f}")
        return "\n".join(lines)


def demo(
    out: PathName = "demo", *, num_updates: int = 2000, seed: int = 0, progress: bool = True
) -> Demo:
    """Train with tethered chains, then with PCD for as long, and score both exactly.

    `out` gets the two run folders. The report is in that of the tethered run.
    """
    require_count(num_updates=num_updates)
    keys_of(seed)
    out = Path(out)
    if not is_vacant(out):
        raise InputError(f"{out} already exists: remove it, or choose another folder with --out")
    truth = clusters(_NUM_DIMS)
    data, test = (load_data(f"clusters{_NUM_DIMS}d{part}") for part in ("", "-test"))

    def run(method: str, **budget: float) -> Run:
        settings: dict = {"method": method, "num_hidden": _NUM_HIDDEN, "seed": seed, **budget}
        return train(data, out / method, check=False, mixing=False, progress=progress, **settings)

    tethered = run("tethered", num_updates=num_updates)
    runs = {"tethered": tethered, "pcd": run("pcd", minutes=tethered.log["seconds"] / 60)}
    scores, samples = {}, {}
    for name, trained in runs.items():
        model = trained.model()
        samples[name] = np.asarray(exact.sample(jax.random.key(seed), model, _NUM_SAMPLES))
        log_likelihood = float(exact.log_likelihood(model, jax.numpy.asarray(test.visible)).mean())
        scores[name] = Score(log_likelihood, truth.masses(samples[name]))
    report = write_report(
        tethered,
        compare={"model (pcd), exact samples": samples["pcd"]},
        config=SurveyConfig(target_error=0.02, effort=0.3),
        seed=seed,
        progress=progress,
    )
    return Demo(Score(truth.log_probability(test.visible).mean(), truth.weights), scores, report)
