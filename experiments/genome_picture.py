"""The README's picture: samples of two runs that `experiments.genomes` has left in results/."""

import rbmjax
from experiments.harness import RESULTS, record
from rbmjax.report import plot_plane
from rbmjax.tether import order_parameters, principal_directions

TITLES = {"auto": "rbmjax with its defaults", "pcd-plain": "standard training (PCD-10)"}


def main() -> None:
    runs = {method: rbmjax.open_run(RESULTS / f"genomes-{method}-0") for method in TITLES}
    data = runs["auto"].data
    directions, clouds = principal_directions(data, 2), {}
    for method, run in runs.items():
        visible, verdict, _ = rbmjax.sample(run, len(data))
        record("genome_picture", method=method, **verdict._asdict())
        clouds[TITLES[method]] = order_parameters(directions, visible)
    plot_plane(order_parameters(directions, data), clouds).savefig(RESULTS / "genomes.png", dpi=120)


if __name__ == "__main__":
    main()
