"""The commands, and what becomes of their errors. Only the one that runs is imported."""

import ast
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module, resources
from pathlib import Path

from cyclopts import App, CycloptsError, Parameter

from rbmjax import __version__
from rbmjax.cli.entry import BAD_INPUT, FAILURE, main
from rbmjax.core.errors import DeviceError, DivergenceError, InputError, TetherError
from rbmjax.runs.terminal import console

__all__ = ["app", "main", "run"]

_COMMANDS = (
    *("demo", "convert", "train", "low-rank", "export", "profile", "sample", "impute", "classify"),
    *("evaluate", "mixing", "score", "spectrum", "couplings", "free-energy", "scan", "read-units"),
    "report",
)


def _build(with_summaries: bool) -> App:
    """A summary spares the list of commands an import, but hides the rest of a command's help."""
    built = App(
        name="rbmjax",
        help="Train and sample Restricted Boltzmann Machines with Tethered Monte Carlo.",
        version=__version__,
        default_parameter=Parameter(negative=()),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for name in _COMMANDS:
        about = {"help": _summary(name)} if with_summaries else {}
        built.command(f"rbmjax.cli.{_module(name)}:command", name=name, **about)
    return built


def _module(name: str) -> str:
    return name.replace("-", "_")


def _summary(name: str) -> str:
    """The first line of the command's docstring."""
    source = (resources.files("rbmjax.cli") / f"{_module(name)}.py").read_bytes()
    functions = {x.name: x for x in ast.parse(source).body if isinstance(x, ast.FunctionDef)}
    return str(ast.get_docstring(functions["command"])).partition("\n")[0]


app = _build(with_summaries=False)


def load(arguments: Sequence[str] | None) -> App:
    """The app for these arguments, with all that they need imported."""
    words = sys.argv[1:] if arguments is None else arguments
    words = words.split() if isinstance(words, str) else words
    if not (named := [word for word in words if word in _COMMANDS]):
        return _build(with_summaries=True)
    import_module(f"rbmjax.cli.{_module(named[0])}")
    _cache_compilations()
    return app


def run(arguments: Sequence[str] | None) -> int:
    """All of `main` but its answer to Ctrl-C."""
    chosen = load(arguments)
    gc.freeze()  # Tracing sets off many collections, which need not go through the imports.
    try:
        with _precision():
            chosen(arguments, exit_on_error=False, print_error=False)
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


def _precision() -> AbstractContextManager[object]:
    if not (precision := os.environ.get("RBMJAX_PRECISION")):
        return nullcontext()
    from rbmjax.core.product import use_precision

    return use_precision(precision)  # type: ignore[arg-type]


def _cache_compilations() -> None:
    import jax

    if jax.config.values["jax_compilation_cache_dir"] is None:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        jax.config.update("jax_compilation_cache_dir", str(home / "rbmjax"))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
