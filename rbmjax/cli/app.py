"""The commands, and what becomes of their errors."""

import gc
import os
from collections.abc import Sequence
from pathlib import Path

import jax
from cyclopts import App, CycloptsError, Parameter

from rbmjax import __version__
from rbmjax.cli import (
    classify,
    convert,
    couplings,
    demo,
    evaluate,
    export,
    free_energy,
    impute,
    low_rank,
    mixing,
    profile,
    read_units,
    report,
    sample,
    scan,
    score,
    spectrum,
    train,
)
from rbmjax.cli.entry import BAD_INPUT, FAILURE, main
from rbmjax.core.devices import DeviceError
from rbmjax.core.errors import DivergenceError, InputError
from rbmjax.runs.terminal import console
from rbmjax.tether import TetherError

__all__ = ["app", "main", "run"]

app = App(
    name="rbmjax",
    help="Train and sample Restricted Boltzmann Machines with Tethered Monte Carlo.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_COMMANDS = (
    demo,
    convert,
    train,
    low_rank,
    export,
    profile,
    sample,
    impute,
    classify,
    evaluate,
    mixing,
    score,
    spectrum,
    couplings,
    free_energy,
    scan,
    read_units,
    report,
)
for module in _COMMANDS:
    app.command(module.command, name=module.__name__.rpartition(".")[2].replace("_", "-"))


def run(arguments: Sequence[str] | None) -> int:
    """All of `main` but its answer to Ctrl-C."""
    _cache_compilations()
    gc.freeze()  # Tracing sets off many collections, which need not go through the imports.
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (
        CycloptsError,
        InputError,
        DeviceError,
        TetherError,
        FileNotFoundError,
        IsADirectoryError,
        NotADirectoryError,
        PermissionError,
    ) as error:
        console.print(f"error: {error}")
        return BAD_INPUT
    except (DivergenceError, OSError) as error:
        console.print(f"error: {error}")
        return FAILURE
    return 0


def _cache_compilations() -> None:
    if jax.config.values["jax_compilation_cache_dir"] is None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        jax.config.update("jax_compilation_cache_dir", str(home / "rbmjax"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
