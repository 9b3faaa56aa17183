"""rbmjax impute."""

from pathlib import Path

from rbmjax import jobs
from rbmjax.analysis import ImputingConfig
from rbmjax.cli.options.effects import excuse, given, refuse
from rbmjax.cli.options.inputs import Reading, Source, refuse_overwriting
from rbmjax.cli.options.results import announce
from rbmjax.storage.atomic import check_output
from rbmjax.storage.rows import OF_IMPUTATION, check_destination, save_imputation

_OF_ROWS = "labels", "label_column", "only"


def command(
    model: Path,
    rows: str,
    /,
    *,
    out: Path,
    leave_one_out: bool = False,
    chains: int | None = None,
    target_error: float | None = None,
    effort: float | None = None,
    components: int | None = None,
    block_size: int | None = None,
    json: bool = False,
    seed: int | None = None,
    source: Source = Source(),
    reading: Reading = Reading(),
) -> None:
    """Give the probability of each missing cell, with a verdict. Observed cells keep their values.

    Example: `rbmjax impute run typed.vcf.gz --out imputed.vcf.gz`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms.
        rows: A data file with NaN or empty cells, or one that lacks some of the model's sites.
        out: The .npy or .csv of probabilities to write, or a .vcf or .vcf.gz with GT and DS.
        leave_one_out: Predict each observed cell too, from the others of its row.
        chains: For each row. 8 by default.
        target_error: Stop when the standard errors are typically this small. 0.02 by default.
        effort: Scales the most sweeps, which are 2,048.
        components: Of the mixture that proposes jumps between modes. 32 by default.
        block_size: Chains that run at a time. 512 by default. Raise it on an accelerator.
        json: Print the verdict as one JSON object.
        seed: Of all random numbers. 0 by default.
    """
    check_output(out, *OF_IMPUTATION)
    refuse_overwriting(out, model, rows, source.data, reading.labels, reading.sites)
    work = given(target_error=target_error, effort=effort, block_size=block_size)
    config = ImputingConfig(**work, **given(num_chains=chains, num_components=components))
    subject = source.open(model)
    if not subject.sites.labels:
        reading.excuse_labels()
    data = None
    if source.data is None:
        refuse("on the rows to impute, whose missing cells are kept", missing=reading.missing)
    else:
        data = reading.without(_OF_ROWS).load(source.data, subject.reading, beside=rows)
    dataset = reading.load(rows, subject.reading, beside=source.data, keep_missing=True)
    if not dataset.has_missing and not subject.sites.labels:
        idle = work | {"chains": chains, "components": components, "data": source.data}
        excuse("on rows without missing cells, which need no chains", **idle, seed=seed)
    about = subject.sites_with(dataset, data), subject.model.units, len(dataset.visible)
    check_destination(out, OF_IMPUTATION, *about, dataset.names)
    found = jobs.impute(
        subject, dataset, data, leave_one_out=leave_one_out, config=config, seed=seed or 0
    )
    save_imputation(out, found)
    missing = int((~found.known).sum())
    facts = {"out": str(out), "rows": len(found.known), "missing": missing, **found.details}
    announce(f"Wrote {out}, with {missing:,} cells imputed", found.verdict, json, **facts)
