"""rbmjax convert."""

from dataclasses import replace
from pathlib import Path

from rbmjax.cli.options.effects import excuse, refuse
from rbmjax.cli.options.inputs import Reading, refuse_overwriting
from rbmjax.storage.arrays import save_array


def command(
    data: str, out: Path, /, *, seed: int | None = None, reading: Reading = Reading()
) -> None:
    """Write the matrix exactly as training sees it. With --missing model, missing cells are NaN.

    Example: `rbmjax convert genomes.hapt.zip genomes.npy`

    Args:
        data: A data file, a folder of pictures, or a built-in set such as clusters2d.
        out: The .npy file to write.
        seed: Of --draw. The same as --draw-seed.
    """
    refuse_overwriting(out, data, reading.labels)
    reading.excuse_labels()
    excuse("on an .npy, which holds no names", sites=reading.sites)
    if not reading.draw:
        excuse("without --draw: nothing else is random", seed=seed)
    elif seed is not None:
        if reading.draw_seed != seed:
            refuse("beside --seed, which is the same: pass one", draw_seed=reading.draw_seed)
        reading = replace(reading, draw_seed=seed)
    save_array(out, reading.load(data).with_nan)
    print(f"Wrote {out}")
