"""Tethered training against PCD on the built-in clusters, at equal wall time, scored exactly."""

import tempfile

import cyclopts
import jax
import numpy as np

import rbmjax
from experiments.harness import record
from rbmjax.model import exact


def main(dims: tuple[int, ...] = (1, 2, 3), minutes_per_dim: float = 0.5, seed: int = 0) -> None:
    for num_dims in dims:
        name, truth = f"clusters{num_dims}d", rbmjax.data.clusters(num_dims)
        test = rbmjax.load_data(f"{name}-test").visible
        for method in ("tethered", "pcd"):
            settings = {"method": method, "minutes": minutes_per_dim * num_dims, "seed": seed}
            with tempfile.TemporaryDirectory() as out:
                model = rbmjax.train(name, out, num_hidden=16, progress=False, **settings).model()
            gap = np.mean(truth.log_probability(test) - exact.log_likelihood(model, test))
            masses = truth.masses(np.asarray(exact.sample(jax.random.key(seed), model, 20_000)))
            distance = abs(masses - truth.weights).sum() / 2
            record(
                "clusters",
                data=name,
                **settings,
                gap=round(float(gap), 1),
                distance=distance.round(2),
            )


if __name__ == "__main__":
    cyclopts.run(main)
