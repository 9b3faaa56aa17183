"""The probabilities of missing cells, under a model, a file or a run."""

from dataclasses import replace

from rbmjax.analysis import ImputingConfig, marginals
from rbmjax.analysis.limits import check_config
from rbmjax.core.rounding import require_range
from rbmjax.data import DataSource
from rbmjax.model import require_discrete_sites
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import ModelSource, open_subject
from rbmjax.runs.terminal import console, progress_bar
from rbmjax.storage import Imputation


def impute(
    model: ModelSource,
    rows: DataSource,
    data: DataSource | None = None,
    *,
    leave_one_out: bool = False,
    config: ImputingConfig | None = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> Imputation:
    """For every site of the model, the probability of each row's value given its observed cells.

    Args:
        model: An RBM, a model file or a run folder.
        rows: With NaN or empty cells. If their sites have names, they may lack some altogether.
            A model with labels also uses those that the rows have.
        data: The training set, which helps to find the modes. A run folder has its own.
        leave_one_out: Predict each observed cell too, from the others of its row.
        config: How long the chains run.
        age: Of one of a run folder's earlier models.
        seed: Of all random numbers.
        progress: Show that work goes on.
    """
    key, subject = keys_of(seed)[0], open_subject(model, age)
    require_discrete_sites(subject.model.units, "impute, unlike sample --clamp,")
    require_range(subject.model)
    check_config(subject.model, config)
    dataset = subject.load(rows, "keep")
    if not (dataset.has_missing or leave_one_out):
        console.print(
            f"warning: {dataset.name} has no missing cell, so all keep their values. "
            "--leave-one-out predicts each from the others"
        )
    clamp, guide = subject.clamp(dataset), subject.training_rows(data)
    with progress_bar(progress) as show:
        show("imputing", None)
        found = marginals(key, subject.model, clamp, guide, config, leave_one_out)
    sites = subject.sites_with(dataset, data)
    probability, error, known = (x[:, : sites.count] for x in (*found[:2], clamp.known))
    about = replace(sites, labels=()), subject.model.units, dataset.names
    return Imputation(probability, error, found.verdict, known, *about, found.details)
