"""The three sizes, the data at each, and the files that an experiment writes."""

import json
import time
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from matplotlib.figure import Figure

import rbmjax
from experiments.harness import public_data
from rbmjax.data import Dataset, clusters
from rbmjax.modes.clusters import find_clusters
from rbmjax.storage import Run

Claims = dict[str, bool]
Size = Literal["quick", "cpu", "paper"]
T = TypeVar("T")

TEXTBOOK = {"optimizer": "sgd", "settling": 0.0, "l1": 0.0, "l2": 0.0}

# At the size `quick` all data are synthetic and of one width, so that the scripts need no files and
# share compiled programs. That size shows that a script runs, and is too small for its claims.
QUICK_IMAGE, QUICK_SITES, QUICK_ROWS = (6, 4), 24, 300


class Experiment:
    """One run of one script. Training runs are kept under `out`, and taken up where they ended."""

    def __init__(self, name: str, size: Size, out: Path) -> None:
        self.size, self.out, self._name, self._start = size, out, name, time.monotonic()
        out.mkdir(parents=True, exist_ok=True)

    def pick(self, quick: T, cpu: T, paper: T) -> T:
        return {"quick": quick, "cpu": cpu, "paper": paper}[self.size]

    def mnist(self, side: int = 28, only: tuple[int, ...] | None = None) -> list[Dataset]:
        """10,000 training images and the test set, with `side` pixels a side at the size `cpu`."""
        if self.size == "quick":
            return [quick_images(seed) for seed in range(2)]
        size = side if self.size == "cpu" else 28
        parts = [rbmjax.load_data(name, size=size, only=only) for name in ("mnist", "mnist-test")]
        test = parts[1]._replace(visible=parts[1].visible[::-1], labels=None)
        return [first_rows(parts[0], 10_000), test]

    def genomes(self) -> Dataset:
        if self.size == "quick":
            return quick_images(2)._replace(image_shape=None, labels=None)
        rows = np.load(public_data("genomes/snp805_train.npy"))
        return rbmjax.load_data(np.random.default_rng(0).permutation(rows))

    def clusters(self, num_dims: int) -> tuple[Dataset, rbmjax.data.Clusters]:
        """The built-in set, and its truth."""
        sites, truth = slice(self.pick(QUICK_SITES, None, None)), clusters(num_dims)
        rows = rbmjax.load_data(f"clusters{num_dims}d").visible
        data = rbmjax.load_data(rows[: self.pick(1000, None, None), sites])
        return data, truth._replace(patterns=truth.patterns[:, sites])

    def textbook(self) -> dict[str, Any]:
        """Centred SGD at a constant rate. `paper` has the published settings for MNIST."""
        count = self.pick(32, 200, 500)
        sizes = {"num_hidden": self.pick(4, 100, 500), "num_chains": count, "batch_size": count}
        return TEXTBOOK | sizes | {"learning_rate": self.pick(0.05, 0.05, 0.01)}

    def train(self, label: str, data: Dataset, **settings: Any) -> Run:
        folder = self.out / f"runs-{self.size}" / label
        settings = {"check": False, "mixing": False, "progress": self.size != "quick"} | settings
        return rbmjax.train(data, folder, resume=True, **settings)

    def slow_runs(self) -> dict[str, tuple[Dataset, Run]]:
        """MNIST and the genomes, trained slowly enough to watch the first modes emerge."""
        settings = self.textbook() | {"learning_rate": 0.01, "method": "jump"}
        settings["num_updates"] = self.pick(32, 5623, 100_000)
        sets = {"MNIST": self.mnist()[0], "genomes": self.genomes()}
        return {name: (x, self.train(f"slow-{name}", x, **settings)) for name, x in sets.items()}

    def finish(self, figure: Figure, claims: Claims, **numbers: Any) -> None:
        """Write NAME-SIZE.png and NAME-SIZE.json, and print whether each claim held."""
        path = self.out / f"{self._name}-{self.size}"
        figure.savefig(path.with_suffix(".png"), dpi=80 if self.size == "cpu" else None)
        result = {"claims": claims, **numbers, "seconds": round(time.monotonic() - self._start)}
        text = json.dumps(result, indent=1, default=lambda array: array.tolist())
        path.with_suffix(".json").write_text(text, encoding="utf-8")
        for claim, held in claims.items():
            print("held:        " if held else "DID NOT HOLD:", claim)


def first_rows(data: Dataset, count: int) -> Dataset:
    labels = None if data.labels is None else data.labels[:count]
    return data._replace(visible=data.visible[:count], labels=labels)


def quick_images(seed: int) -> Dataset:
    """Noisy pictures that are mostly white (label 1) or mostly black (label 0)."""
    rng = np.random.default_rng(seed)
    is_white = rng.random(QUICK_ROWS) < 0.7
    rows = rng.random((QUICK_ROWS, QUICK_SITES)) < np.where(is_white, 0.85, 0.15)[:, None]
    data = rbmjax.load_data(rows, labels=np.where(is_white, "1", "0"))
    return data._replace(image_shape=QUICK_IMAGE)


def cluster_distance(data: np.ndarray, sets: list[np.ndarray]) -> list[float]:
    """The share of each set that lies in other clusters than the data do."""
    cells = find_clusters(data).cells
    of_data, *others = (cells.membership(x.astype(np.float32)).mean(0) for x in (data, *sets))
    return [round(float(abs(masses - of_data).sum() / 2), 3) for masses in others]
