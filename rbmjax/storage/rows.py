"""Write samples and imputed rows, under the names of their sites and rows."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rbmjax.analysis import Samples
from rbmjax.core.errors import InputError
from rbmjax.core.extended import Extended
from rbmjax.core.verdict import Verdict
from rbmjax.data import Sites
from rbmjax.data.formats.vcf.writing import check_rows, vcf_lines
from rbmjax.model import Binary, Units, require_discrete_sites
from rbmjax.storage.arrays import save_array
from rbmjax.storage.atomic import PathName, check_output, write_atomically
from rbmjax.storage.text import FASTA_SUFFIXES, save_rows, save_sequences

_VCF = ".vcf", ".vcf.gz"
OF_SAMPLES = ".npy", ".csv", ".hapt", *_VCF, *FASTA_SUFFIXES
OF_IMPUTATION = ".npy", ".csv", *_VCF


class NamedSamples(Extended, Samples):
    """`Samples` that know what they are of.

    Attributes:
        sites: Those of the model.
        units: Their kind.
        names: Of the rows, if they complete rows that have names.
        labels: Of the rows, if the model has any.
        scores: Of sequences: −F under the model as it was trained, which is ln p but for ln Z.
        distances: Their Hamming distances from the nearest training row, if those are known.
    """

    sites: Sites | None = None
    units: Units = Binary()
    names: np.ndarray | None = None
    labels: np.ndarray | None = None
    scores: np.ndarray | None = None
    distances: np.ndarray | None = None

    @property
    def values(self) -> np.ndarray:
        """`visible` as the training set was given: with −1 for 0, if it had that."""
        are_spins = self.sites is not None and self.sites.are_spins
        return 2 * self.visible.astype(np.int8) - 1 if are_spins else self.visible


class Imputation(NamedTuple):
    probability: np.ndarray  # (rows, sites) of the value 1, or (rows, sites, q).
    error: np.ndarray  # Its standard error, of the same shape.
    verdict: Verdict
    known: np.ndarray  # (rows, sites): the cells that were observed.
    sites: Sites
    units: Units
    names: np.ndarray | None  # Of the rows.
    details: dict[str, object]

    @property
    def visible(self) -> np.ndarray:
        """The likeliest state of each cell."""
        p = self.probability
        return (p.argmax(2) if p.ndim > 2 else p > 0.5).astype(np.uint8)

    def __repr__(self) -> str:
        missing = f"{(~self.known).sum():,} missing cells"
        return f"{len(self.known):,} rows of {self.sites.count:,} sites, {missing}: {self.verdict}"


def check_destination(
    path: PathName,
    suffixes: Sequence[str],
    sites: Sites,
    units: Units,
    num_rows: int,
    names: np.ndarray | None = None,
) -> None:
    """Refuse a file that could not hold such rows. Call it before long work."""
    check_output(path, *suffixes)
    if Path(path).suffix not in (".npy", ".csv"):
        require_discrete_sites(units, Path(path).name)
    if Path(path).name.endswith(_VCF):
        check_rows(sites, units.num_colours, num_rows, None if names is None else names.tolist())


def save_samples(path: PathName, samples: Samples) -> None:
    """Write .npy, .csv, .hapt, .vcf, .vcf.gz or .fasta, as the name says."""
    if not isinstance(samples, NamedSamples):
        samples = NamedSamples(*samples)
    visible, units, suffix = samples.visible, samples.units, Path(path).suffix
    sites = samples.sites or Sites(visible.shape[1])
    check_destination(path, OF_SAMPLES, sites, units, len(visible), samples.names)
    names = _names(samples.names, "sample", len(visible), sites)
    if suffix == ".npy":
        save_array(path, samples.values)
    elif suffix == ".csv":
        save_rows(path, names, sites.headings, samples.values, digits=9)
    elif suffix == ".hapt":
        rows = zip(names, samples.values, strict=True)
        _write(
            path,
            (f"AG {'_'.join(x.split())} {' '.join(map(str, row.tolist()))}\n" for x, row in rows),
        )
    elif suffix in FASTA_SUFFIXES:
        if units.alphabet is None:
            raise InputError("FASTA needs an alphabet, and the model has none: write .npy")
        if samples.scores is not None:
            names = [f"{x} score={y:.2f}" for x, y in zip(names, samples.scores, strict=True)]
        if samples.distances is not None:
            names = [f"{x} distance={y}" for x, y in zip(names, samples.distances, strict=True)]
        save_sequences(path, visible, units.alphabet, names)
    else:
        _write(path, vcf_lines(sites, names, visible))


def save_imputation(path: PathName, imputation: Imputation) -> None:
    """Write the probabilities as .npy or .csv, or calls and dosages as .vcf or .vcf.gz."""
    probability, _, _, known, sites, units, given, _ = imputation
    check_destination(path, OF_IMPUTATION, sites, units, len(known), given)
    names, suffix = _names(given, "row", len(known), sites), Path(path).suffix
    if suffix == ".npy":
        save_array(path, probability)
    elif suffix == ".csv":
        colours = [f"={x}" for x in units.alphabet or range(units.num_colours)]
        headings = [x + y for x in sites.headings for y in (colours if units.site_shape else [""])]
        save_rows(path, names, headings, probability.reshape(len(known), -1))
    else:
        _write(path, vcf_lines(sites, names, imputation.visible, probability, known.sum(0) == 0))


def _names(given: np.ndarray | None, stem: str, count: int, sites: Sites) -> list[str]:
    """Haplotypes without names are paired."""
    if given is not None:
        return given.tolist()
    if sites.are_variants and not sites.are_genotypes:
        return [f"{stem}_{row // 2 + 1}_{'AB'[row % 2]}" for row in range(count)]
    return [f"{stem}_{row + 1}" for row in range(count)]


def _write(path: PathName, lines: Iterable[str]) -> None:
    """A .gz is BGZF, which tabix and bcftools can index."""
    from Bio.bgzf import BgzfWriter  # Biopython is slow to import.

    with write_atomically(path) as file:
        if Path(path).suffix != ".gz":
            file.writelines(line.encode() for line in lines)
            return
        # The writer closes its file, which has still to be synced.
        raw = io.FileIO(file.fileno(), "w", closefd=False)
        with BgzfWriter(fileobj=io.BufferedWriter(raw)) as packed:
            for line in lines:
                packed.write(line.encode())
