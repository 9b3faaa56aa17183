"""rbmjax export."""

from pathlib import Path

from rbmjax.cli.options.inputs import open_model, refuse_overwriting
from rbmjax.jobs import export


def command(model: Path, out: Path, /, *, age: int | None = None) -> None:
    """Write a model as plain arrays, or with its whole history as a file for rbms.

    Example: `rbmjax export run model.npz`

    Args:
        model: A run folder, a model .npz or an .h5 of rbms.
        out: The .npz or the .h5 to write.
        age: Use the model that a run folder kept after this many updates.
    """
    refuse_overwriting(out, model)
    export(open_model(model, age), out)
    print(f"Wrote {out}")
