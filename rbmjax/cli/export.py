"""rbmjax export."""

from pathlib import Path

from rbmjax.cli.options import refuse_overwriting
from rbmjax.cli.results import warn_if_unfinished
from rbmjax.storage import load_model, save_model


def command(model: Path, out: Path, /, *, age: int | None = None) -> None:
    """Write a model as the plain arrays weights, visible_bias and hidden_bias.

    Example: `rbmjax export run model.npz`

    Args:
        model: A run folder or a model .npz.
        out: The .npz file to write.
        age: Use the model that a run folder kept after this many updates.
    """
    refuse_overwriting(out, model)
    save_model(out, load_model(model, age))
    warn_if_unfinished(model, age)
    print(f"Wrote {out}")
