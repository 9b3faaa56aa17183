"""`rbmjax evaluate` and `rbmjax sample` on products of blocks, against their exact sums."""

import json
import tempfile
from pathlib import Path

import cyclopts
import numpy as np

from experiments.harness import record, run_command
from experiments.wide.blocks import Style, random_product


def main(
    blocks: tuple[int, ...] = (8, 20, 50),
    style: Style = "two modes",
    colours: int | None = None,
    global_units: int = 0,
    seed: int = 1000,
) -> None:
    """Each block has 30 sites and 10 hidden units, and the data are 4,000 exact samples."""
    for count in blocks:
        rng = np.random.default_rng([seed, count])
        truth = random_product(rng, count, style=style, colours=colours, num_global=global_units)
        with tempfile.TemporaryDirectory() as folder:
            model, data, out = (Path(folder, x) for x in ("model.npz", "data.npy", "x.npy"))
            names = "weights", "visible_bias", "hidden_bias"
            np.savez(model, **{name: getattr(truth.model, name) for name in names})
            np.save(data, truth.sample(rng, 4000))
            common = ["--data", data, "--json", *(["--colours", colours] if colours else [])]
            evaluated = run_command("evaluate", model, "--test", data, *common)
            sampled = run_command("sample", model, "-n", 4000, "--out", out, *common)
            masses = truth.modes(np.load(out)).mean(0)
        found = json.loads(evaluated.output)
        record(
            "products",
            blocks=count,
            style=style,
            colours=colours,
            global_units=global_units,
            log_z_miss=round(found["log_z"] - truth.log_z, 4),
            log_z_error=round(found["log_likelihood_error"], 4),
            worst_weight_miss=round(np.abs(masses - truth.masses).max(), 3),
            reliable=found["reliable"] and json.loads(sampled.output)["reliable"],
            seconds={"evaluate": round(evaluated.seconds), "sample": round(sampled.seconds)},
        )


if __name__ == "__main__":
    cyclopts.run(main)
