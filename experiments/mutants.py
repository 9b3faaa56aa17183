"""The scores of β-lactamase's single mutants with the defaults, against their measured fitness."""

from pathlib import Path

import cyclopts

import rbmjax
from experiments.harness import RESULTS, public_data, record, run_command


def main(minutes: float = 30, seeds: tuple[int, ...] = (0,), out: Path = RESULTS) -> None:
    """Each of the `seeds` has a run folder in `out`. A finished one is only scored."""
    family, table = (public_data(f"proteins/{x}") for x in ("BLAT.a2m.gz", "BLAT_scan.csv"))
    folders = [out / f"BLAT-{seed}" for seed in seeds]
    for seed, folder in zip(seeds, folders, strict=True):
        if not (folder.exists() and rbmjax.open_run(folder).is_finished):
            options = "--minutes", minutes, "--seed", seed, "--resume"
            run_command("train", family, "--out", folder, *options)
        run = rbmjax.open_run(folder)
        facts = {"updates": run.ages[-1], "verdict": str(run.verdict)}
        record("mutants", seed=seed, **rbmjax.scan(run, table).correlations, **facts)
    if len(seeds) > 1:
        record("mutants", seed=seeds, **rbmjax.scan(folders, table).correlations)


if __name__ == "__main__":
    cyclopts.run(main)
