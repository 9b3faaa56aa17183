"""rbmjax classify."""

from pathlib import Path

from rbmjax import jobs
from rbmjax.cli.options.inputs import Reading, open_model, refuse_overwriting
from rbmjax.cli.options.results import print_json
from rbmjax.storage.atomic import check_output
from rbmjax.storage.text import save_rows


def command(
    model: Path,
    data: str,
    /,
    *,
    out: Path,
    age: int | None = None,
    json: bool = False,
    reading: Reading = Reading(),
) -> None:
    """Give each row's probability of every label. With --labels, say how many are right.

    Example: `rbmjax classify run people.vcf.gz --out ancestry.csv`

    Args:
        model: A run folder or a model .npz that was trained with --conditional.
        data: The rows to classify.
        out: The .csv file to write.
        age: Use the model that a run folder kept after this many updates.
        json: Print the labels and the share that is right as one JSON object.
    """
    check_output(out, ".csv")
    refuse_overwriting(out, data, reading.labels, reading.sites)
    subject = open_model(model, age)
    subject.require_labels()
    found = jobs.classify(subject, reading.load(data, subject.reading))
    count = len(found.probability)
    names = range(1, count + 1) if found.names is None else found.names.tolist()
    save_rows(out, names, found.labels, found.probability)
    if json:
        print_json(out=str(out), rows=count, labels=found.labels, accuracy=found.accuracy)
    else:
        print(f"Wrote {out}, of {found}.")
