"""rbmjax convert."""

from pathlib import Path

from rbmjax.cli.options import Reading, refuse_overwriting
from rbmjax.storage.arrays import save_array


def command(data: str, out: Path, /, *, reading: Reading = Reading()) -> None:
    """Write the matrix exactly as training sees it.

    Example: `rbmjax convert genomes.hapt.zip genomes.npy`

    Args:
        data: A data file, or a built-in set such as clusters2d.
        out: The .npy file to write.
    """
    refuse_overwriting(out, data)
    save_array(out, reading.load(data).visible)
    print(f"Wrote {out}")
