"""Kinds of unit, a file for each. Everything that differs between them is here.

A visible *state* holds one small integer per site, or a real number for a Gaussian one. Its
*embedding*, and the field on it, have the extra trailing axes ``site_shape``: (q,) for a Potts
site, and none for the others.

The fastest kernels work in *columns*, with chains on the last axis. There, embeddings, fields and
means are lists with an array for each entry of `site_shape`: one for a binary site, q for a Potts
site. On a CPU, sums written out over such a list are three times as fast as reductions.
"""

import jax.numpy as jnp
from jax import Array

from rbmjax.model.units.binary import Binary
from rbmjax.model.units.drelu import DReLU
from rbmjax.model.units.gaussian import Gaussian
from rbmjax.model.units.gaussian_sites import GaussianSites
from rbmjax.model.units.kind import STATE_DTYPE, HiddenUnits, Kind
from rbmjax.model.units.potts import Potts
from rbmjax.model.units.relu import ReLU

__all__ = [
    "BINARY",
    "HIDDEN_KINDS",
    "STATE_DTYPE",
    "Binary",
    "DReLU",
    "DiscreteUnits",
    "Gaussian",
    "GaussianSites",
    "HiddenUnits",
    "Kind",
    "Potts",
    "ReLU",
    "Units",
    "keep_clamped",
]

DiscreteUnits = Binary | Potts
Units = DiscreteUnits | GaussianSites
"""The kinds of the visible layer."""

BINARY = Binary()

HIDDEN_KINDS: dict[str, HiddenUnits] = {x.name: x for x in (BINARY, Gaussian(), ReLU(), DReLU())}
"""Those that runs and model files can have, each without units yet."""


def keep_clamped(clamped: Array | None, old: Array, new: Array) -> Array:
    """`new`, but `old` wherever a mask is given and true."""
    return new if clamped is None else jnp.where(clamped, old, new)
