"""rbmjax low-rank."""

from pathlib import Path

from rbmjax.cli.options.inputs import Reading, refuse_overwriting
from rbmjax.cli.options.results import announce
from rbmjax.core.errors import require_count
from rbmjax.jobs import train_low_rank
from rbmjax.storage import save_model
from rbmjax.storage.arrays import read_array
from rbmjax.storage.atomic import check_output
from rbmjax.training.lowrank.fit import DEFAULT_HIDDEN


def command(
    data: str,
    /,
    *,
    out: Path,
    dims: int | None = None,
    hidden: int = DEFAULT_HIDDEN,
    directions: Path | None = None,
    sample_weights: Path | None = None,
    json: bool = False,
    seed: int = 0,
    reading: Reading = Reading(),
) -> None:
    """Train an RBM of rank one to three in seconds, without Monte Carlo.

    Example: `rbmjax low-rank genomes.npy --dims 3 --out start.npz`

    Args:
        data: A data file, or a built-in set such as clusters2d.
        out: The model .npz to write.
        dims: The rank. By default the principal components above a gap count, up to 3.
        hidden: The most hidden units.
        directions: An .npy file with one per row, for the weights to span.
        sample_weights: An .npy file with a weight for each row.
        json: Print ln Z and the verdict on it as one JSON object.
        seed: Of the draws that check ln Z. The model does not depend on it.
    """
    check_output(out, ".npz")
    refuse_overwriting(out, data, reading.labels, directions, sample_weights)
    require_count(num_dims=dims, num_hidden=hidden)
    reading.excuse_labels()
    dataset = reading.load(data)
    fitted = train_low_rank(
        dataset,
        dims,
        num_hidden=hidden,
        directions=None if directions is None else read_array(directions),
        sample_weights=None if sample_weights is None else read_array(sample_weights),
        seed=seed,
    )
    save_model(out, fitted.model, dataset.sites)
    announce(
        f"Wrote {out}, with {fitted}",
        fitted.static.verdict,
        json,
        out=str(out),
        hidden=fitted.model.num_hidden,
        log_z=fitted.static.log_z,
        log_z_error=fitted.static.log_z_error,
        log_likelihood=fitted.log_likelihood,
        **fitted.static.details,
    )
