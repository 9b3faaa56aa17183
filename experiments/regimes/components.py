"""MNIST and the genomes on their principal components, and on the model's singular vectors."""

from pathlib import Path

import cyclopts
import numpy as np

import rbmjax
from experiments.harness import RESULTS
from experiments.regimes.common import Claims, Experiment, Size
from rbmjax.report.images import draw_images
from rbmjax.report.style import MODEL_COLOUR, panels

NUM_SHOWN = 4


def judge(name: str, overlaps: np.ndarray) -> Claims:
    """`overlaps` has the shape (ages, modes, components), as in a `Spectrum`."""
    both = np.diagonal(overlaps, axis1=1, axis2=2)[:, :2].min(1)
    return {f"{name}: modes 1 and 2 come to overlap components 1 and 2 by 0.9": both.max() > 0.9}


def main(size: Size = "cpu", out: Path = RESULTS) -> None:
    experiment = Experiment("components", size, out)
    figure, axes = panels(4, rows=2)
    claims, numbers = {}, {}
    for row, (name, (data, run)) in enumerate(experiment.slow_runs().items()):
        own, models, pictures, overlaps = axes[4 * row : 4 * row + 4]
        history = rbmjax.spectrum(run, num_modes=NUM_SHOWN)
        matched = np.diagonal(history.overlaps, axis1=1, axis2=2)
        age = int(history.ages[matched[:, :2].sum(1).argmax()])
        spectrum = rbmjax.spectrum(run.model(age), data, num_modes=NUM_SHOWN)
        components = spectrum.components
        vectors = spectrum.vectors * np.sign((spectrum.vectors * components).sum(1))[:, None]
        rows = data.visible[:4000]
        colour = {"color": MODEL_COLOUR}
        if data.labels is not None:
            colour = {"c": data.labels[:4000].astype(int), "cmap": "tab10"}
        for panel, basis, kind in [(own, components, "component"), (models, vectors, "mode")]:
            order = rows @ basis[:2].T / np.sqrt(rows.shape[1])
            panel.scatter(*order.T, s=3, linewidths=0, **colour)
            panel.set(xlabel=f"{kind} 1", ylabel=f"{kind} 2")
        own.set_title(name + ", by digit" * (data.labels is not None))
        models.set_title(f"the model at age {age:,}")
        if data.image_shape:
            both = np.concatenate([components, vectors])
            draw_images(pictures, both, data.image_shape, (2, NUM_SHOWN), is_signed=True)
            pictures.set_title("components, over modes")
        else:
            for mode in range(2):
                pictures.scatter(components[mode], vectors[mode], s=3, label=f"number {mode + 1}")
            pictures.set(xlabel="entry of the component", ylabel="entry of the mode")
            pictures.legend(frameon=False)
        overlaps.plot(history.ages[1:], matched[1:], label=[f"{n + 1}" for n in range(NUM_SHOWN)])
        overlaps.set(
            xlabel="updates", ylabel="mode n with component n", xscale="log", ylim=(0, 1.02)
        )
        overlaps.legend(frameon=False)
        best = np.diagonal(spectrum.overlaps[0])
        claims |= judge(name, history.overlaps)
        numbers[name] = {"age": age, "overlaps": best, "overlaps_at_the_end": matched[-1]}
    experiment.finish(figure, claims, **numbers)


if __name__ == "__main__":
    cyclopts.run(main)
