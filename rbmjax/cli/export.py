"""rbmjax export."""

from pathlib import Path

from rbmjax.cli.options import open_model, refuse_overwriting
from rbmjax.storage import save_model


def command(model: Path, out: Path, /, *, age: int | None = None) -> None:
    """Write a model as the plain arrays weights, visible_bias and hidden_bias.

    Example: `rbmjax export run model.npz`

    Args:
        model: A run folder or a model .npz.
        out: The .npz file to write.
        age: Use the model that a run folder kept after this many updates.
    """
    refuse_overwriting(out, model)
    save_model(out, open_model(model, age).model)
    print(f"Wrote {out}")
