"""The scores that suit a model's kind of data."""

import numpy as np

from rbmjax.analysis import Genome, Scorer
from rbmjax.data import Sites
from rbmjax.model import Binary, Units
from rbmjax.storage import Run


def make_scorer(
    units: Units,
    sites: Sites,
    rows: np.ndarray,
    held_out: np.ndarray | None,
    num_samples: int,
    image_shape: tuple[int, int] | None,
    training: np.ndarray | None = None,
) -> Scorer:
    """Copies are sought among the `training` rows, if there are more of those than `rows`.

    Binary data that are not images may be haplotypes, and so get the genetic scores.
    """
    genome = None
    if sites.alleles is not None or sites.are_genotypes or (units == Binary() and not image_shape):
        ploidy = units.num_colours - 1 if sites.are_genotypes else 1
        genome = Genome(sites.chromosomes, sites.positions, ploidy)
    return Scorer(
        rows[:, : sites.count],
        None if held_out is None else held_out[:, : sites.count],
        units=units,
        num_samples=num_samples,
        image_shape=image_shape,
        genome=genome,
        training=(rows if training is None else training)[:, : sites.count],
    )


def unseen_rows(run: Run | None) -> str | None:
    """A remark, if the run remembers only some of its training rows."""
    if run is None:
        return None
    kept, total = len(np.unique(run.rows["index"])), run.description["data"]["shape"][0]
    remark = (
        f"copies were sought only among the {kept:,} of {total:,} training rows that the run keeps"
    )
    return remark if kept < total else None
