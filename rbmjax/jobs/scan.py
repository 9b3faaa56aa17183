"""A mutational scan, by one model or several."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from rbmjax.analysis.structure import mutations
from rbmjax.analysis.structure.mutations import Scan
from rbmjax.core.errors import InputError
from rbmjax.core.rounding import require_precision
from rbmjax.data import ALPHABETS, DataSource
from rbmjax.data.mutant_table import MutantTable, choose_measured, read_mutants
from rbmjax.data.sites import of_reference
from rbmjax.data.sites.reference import reference_of
from rbmjax.model import require_discrete_sites
from rbmjax.model.mutants import Reference
from rbmjax.runs.subject import ModelSource, Subject, open_subjects
from rbmjax.storage.atomic import PathName


def scan(
    model: ModelSource | Sequence[ModelSource],
    mutants: Sequence[str] | PathName | None = None,
    *,
    sequence: DataSource | None = None,
    column: str | None = None,
    age: int | None = None,
) -> Scan:
    """ln p(mutant) − ln p(reference), in the reference's own numbering.

    Args:
        model: Of an alignment. Several in a list average their scores.
        mutants: Such as `K27W` and `K27R:A31S`, in a list or a table. By default all single ones.
        sequence: The reference, aligned as the training set was. By default its first sequence.
        column: The measurements in that table to compare with. By default all of them.
        age: Of one of a run folder's earlier models.
    """
    subjects = open_subjects(model, age)
    references = [_reference(subject, sequence) for subject in subjects]
    if any(x[1:] != references[0][1:] for x in references):
        raise InputError("the models have different references or columns: scan each on its own")
    if isinstance(mutants, str | PathLike):
        table = read_mutants(Path(mutants))
    else:
        table = MutantTable(references[0].singles() if mutants is None else list(mutants), {})
    measured = choose_measured(table, column)
    found = mutations.scan([x.model for x in subjects], references[0], table.mutants)
    return found._replace(measured=measured)


def _reference(subject: Subject, sequence: DataSource | None) -> Reference:
    require_discrete_sites(subject.model.units, "a scan")
    require_precision(subject.model)
    units, sites = subject.model.units, subject.sites
    alphabet = units.alphabet or ALPHABETS["protein"]
    if len(alphabet) != units.num_colours:
        raise InputError("a scan needs a model of an alignment, and this one has no alphabet")
    if sequence is None:
        if sites.reference is None:
            raise InputError("the model does not know its first sequence: pass one as --sequence")
        return reference_of(sites, alphabet)
    given = subject.load(sequence)
    if given.records is None or given.names is None or len(given.visible) != 1:
        raise InputError(f"{given.name} must hold one sequence, which is the reference")
    own = of_reference(str(given.names[0]), given.records[0])
    if own.count != sites.count:
        raise InputError(f"{given.name} is not aligned as the training set was")
    return reference_of(own, alphabet, given.visible[0])
