"""Restricted Boltzmann Machines in JAX, trained and sampled with Tethered Monte Carlo.

The names here are the one-call jobs. The pure functions under them are in `model`, `sampling`,
`tether`, `analysis` and `training`. `rbmjax.report` has more plots, and `rbmjax.nn` the Flax
module: import those two yourself.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from rbmjax import released  # noqa: F401

__version__ = "0.1.0"

if TYPE_CHECKING:
    from rbmjax.api import *  # noqa: F403
else:
    # JAX takes a second or two to import, and the command must be ready for Ctrl-C before that.
    def __getattr__(name: str) -> Any:
        if name.isidentifier() and find_spec(f"rbmjax.{name}"):
            return import_module(f"rbmjax.{name}")
        if name not in __dir__():
            raise AttributeError(f"module 'rbmjax' has no attribute {name!r}")
        return getattr(import_module("rbmjax.api"), name)

    def __dir__() -> list[str]:
        return ["__all__", "__version__", *import_module("rbmjax.api").__all__]
