"""Black and white faces: train from a folder of pictures, and sample."""

from pathlib import Path

import cyclopts
import numpy as np
from PIL import Image
from scipy.io import loadmat

import rbmjax
from experiments.harness import RESULTS, public_data
from experiments.regimes.common import QUICK_IMAGE, Claims, Experiment, Size, quick_images
from rbmjax.analysis import ScoreTable
from rbmjax.analysis.quality.distances import nearest_distances
from rbmjax.report.images import draw_images
from rbmjax.report.style import panels

GRID = 5, 5


def export_olivetti(folder: Path) -> Path:
    """The 400 faces of AT&T Laboratories Cambridge as pictures, in a subfolder for each person."""
    faces = loadmat(public_data("faces/olivettifaces.mat"))["faces"]
    for number, face in enumerate(faces.T):
        person = folder / f"{number // 10:02}"
        person.mkdir(parents=True, exist_ok=True)
        Image.fromarray(face.reshape(64, 64).T).save(person / f"{number % 10}.png")
    return folder


def median_distance(rows: np.ndarray, training: np.ndarray) -> float:
    """In pixels, from a row to the nearest training face."""
    return float(np.median(nearest_distances(rows[:2000], training)[0]))


def judge(table: ScoreTable, nearest: dict[str, float]) -> Claims:
    """`nearest` has the `median_distance` of the samples and of the held-out faces."""
    return {
        "the samples' covariances are as near to the data's as held-out faces are": (
            table.scores["covariances"][0] <= table.floor["covariances"]
        ),
        "the samples are no copies: over half as far from the training faces as held-out ones": (
            nearest["samples"] > nearest["held out"] / 2
        ),
    }


def main(size: Size = "cpu", out: Path = RESULTS, folder: Path | None = None) -> None:
    """`folder` holds other pictures than the Olivetti faces, such as those of CelebA."""
    experiment = Experiment("faces", size, out)
    if size == "quick" and folder is None:
        name, faces = "synthetic", quick_images(0)
    else:
        folder = folder or export_olivetti(out / "olivetti")
        name = folder.name
        faces = rbmjax.load_data(folder, size=experiment.pick(QUICK_IMAGE, 32, 64))
    # The last quarter is held out. For the Olivetti faces, those are other people.
    rows, test = np.split(faces.visible, [3 * len(faces.visible) // 4])
    data = faces._replace(visible=rows, labels=None)
    k = experiment.pick(10, 20, 100)
    settings = experiment.textbook() | {"method": "rdm", "num_sweeps": k, "learning_rate": 0.01}
    settings |= {"num_updates": experiment.pick(32, 5623, 100_000)}
    run = experiment.train(f"faces-{name}", data, **settings)

    samples = rbmjax.sample(run, min(len(test), 2000), method="replay").visible
    table = rbmjax.score(run, test, samples=samples)
    untrained = rbmjax.score(run, test, times=[k], age=0)
    nearest = {"samples": median_distance(samples, rows), "held out": median_distance(test, rows)}
    figure, axes = panels(3)
    filters = np.asarray(run.model().matrix).T
    shown = {
        "training faces": np.random.default_rng(0).permutation(rows),
        f"samples: {run.procedure}": samples,
        "filters": filters,
    }
    for panel, (title, images) in zip(axes, shown.items(), strict=True):
        draw_images(panel, images, faces.image_shape, GRID, is_signed=images is filters)
        panel.set_title(title)
    claims = judge(table, nearest)
    experiment.finish(
        figure, claims, pixels_from_nearest=nearest, untrained=untrained.scores, **table._asdict()
    )


if __name__ == "__main__":
    cyclopts.run(main)
