"""ln Z and independent samples of a binary RBM whose weights have a rank of three at most.

No chain runs. A point x is drawn from the mesh, h from its law given x, and v given h. The true
weight of h is known as well as that which the mesh gives it, and their ratio removes the mesh's
error from both ln Z and the samples. These sums are by nature about binary hidden units.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from scipy.special import expit, logsumexp, softmax

from rbmjax.analysis.equilibrium.mesh import MAX_DIMS, Mesh, make_mesh, refine
from rbmjax.core.errors import InputError
from rbmjax.core.estimate import effective_samples, log_mean
from rbmjax.core.stream import host_generator
from rbmjax.core.verdict import Verdict, verdict_of
from rbmjax.core.weights import resample
from rbmjax.model import RBM, Binary, as_dense, require_binary_hidden, require_discrete_sites
from rbmjax.tether.directions import singular_components

_NUM_DRAWS = 1024


class Reduced(NamedTuple):
    """A low-rank RBM in the coordinates x = Uv: the parts of a and of W along U, and b."""

    tilt: np.ndarray  # (dims,)
    weights: np.ndarray  # (dims, hidden)
    hidden_bias: np.ndarray  # (hidden,)

    def potential(self, points: np.ndarray) -> np.ndarray:
        field = self.hidden_bias + points @ self.weights
        return points @ self.tilt + np.logaddexp(0, field).sum(1)


@dataclass(frozen=True, repr=False)
class Static:
    """A low-rank model, summed over its mesh."""

    mesh: Mesh
    reduced: Reduced
    log_z: float
    log_z_error: float
    mesh_error: float  # By how much the plain sum over the mesh missed ln Z.
    effective_share: float  # Of the draws, once they are weighted.

    @property
    def verdict(self) -> Verdict:
        return verdict_of(
            (
                self.effective_share >= 0.9 and abs(self.mesh_error) <= 0.2,
                "the mesh does not describe this model, as happens when few sites vary or a mode "
                "is nearly a single state: use the method annealing",
            )
        )

    @property
    def details(self) -> dict[str, object]:
        sizes = {"dims": len(self.mesh.basis), "cells": len(self.mesh.tilts)}
        return sizes | {"mesh_error": self.mesh_error, "effective_share": self.effective_share}

    def draw(self, key: Array, num_samples: int) -> np.ndarray:
        """Independent visible states."""
        parts = []
        for first in range(0, num_samples, _NUM_DRAWS):
            draw_key, pick_key = jax.random.split(jax.random.fold_in(key, first))
            rng = host_generator(draw_key)
            tilts, log_ratios, _ = _propose(rng, self.mesh, self.reduced)
            chosen = resample(pick_key, softmax(log_ratios), min(_NUM_DRAWS, num_samples - first))
            mean = expit(self.mesh.bias + tilts[chosen] @ self.mesh.basis)
            parts.append((rng.random(mean.shape) < mean).astype(np.uint8))
        return np.concatenate(parts)

    def __repr__(self) -> str:
        return f"Static: ln Z = {self.log_z:.3f} ± {self.log_z_error:.3f}, {self.verdict}"


def solve(key: Array, model: RBM) -> Static:
    """Sum a low-rank model. `rbmjax.analysis.sample` draws from the result.

    >>> model = RBM(np.ones((120, 8)) / 2, -2 * np.ones(120), -30 * np.ones(8))  # two modes
    >>> solve(jax.random.key(0), model)
    Static: ln Z = 15.92... ± 0.000, reliable
    """
    require_binary_hidden(model, "the method static")
    require_discrete_sites(model.units, "the method static")
    model = as_dense(model)
    basis = singular_components(model.weights)[1]
    if model.units != Binary() or len(basis) > MAX_DIMS:
        raise InputError(
            f"the method static is for binary units and weights of a rank up to {MAX_DIMS}, and "
            f"this model has {model.units.num_colours} colours and the rank {len(basis)}"
        )
    if len(basis) == 0:
        basis = np.full((1, model.num_visible), model.num_visible**-0.5)
    weights, bias, hidden_bias = (np.asarray(x, float) for x in jax.tree.leaves(model))
    reduced = Reduced(basis @ bias, basis @ weights, hidden_bias)
    mesh = refine(make_mesh(basis, bias), reduced.potential)
    _, log_ratios, log_z = _propose(host_generator(key), mesh, reduced)
    correction, error = log_mean(log_ratios)
    share = effective_samples(log_ratios) / _NUM_DRAWS
    return Static(mesh, reduced, log_z + correction, error, -correction, share)


def _propose(
    rng: np.random.Generator, mesh: Mesh, reduced: Reduced
) -> tuple[np.ndarray, np.ndarray, float]:
    """The tilts of hidden states from the mesh, ln of their true weight over its, and its ln Z."""
    log_weights = mesh.log_weights(reduced.potential)
    kept = log_weights > log_weights.max() - 20
    points, log_weights = mesh.points[kept], log_weights[kept]
    drawn = rng.choice(points, _NUM_DRAWS, p=softmax(log_weights))
    hidden = rng.logistic(reduced.hidden_bias + drawn @ reduced.weights) > 0
    tilts, which = np.unique(reduced.tilt + hidden @ reduced.weights.T, axis=0, return_inverse=True)
    base = log_weights - reduced.potential(points)
    log_ratios = np.array(
        [
            np.logaddexp(0, mesh.bias + tilt @ mesh.basis).sum() - logsumexp(base + points @ tilt)
            for tilt in tilts
        ]
    )
    return tilts[which.ravel()], log_ratios[which.ravel()], float(logsumexp(log_weights))
