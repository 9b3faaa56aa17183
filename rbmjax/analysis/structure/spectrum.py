"""The singular values and vectors of W along training, set against the data."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from rbmjax.core.errors import require_positive
from rbmjax.model import RBM, hidden_field
from rbmjax.model.states import check_states
from rbmjax.modes.rows import reference_rows
from rbmjax.tether import principal_components

_MARGIN = 1.1  # Times the bulk's edge, which the largest of its own values strays a little past.


class Spectrum(NamedTuple):
    """A *mode* is a singular value with its vector over the sites. Modes are ordered by size."""

    ages: np.ndarray
    values: np.ndarray  # (ages, all modes)
    edge: np.ndarray  # (ages,): the largest value of noise that has the same median one.
    overlaps: np.ndarray  # (ages, modes, components): |cosine| with the principal components.
    magnetisation: np.ndarray  # (ages, modes): the data's mean of m = u·v/√sites,
    spread: np.ndarray  # and its deviation.
    coupling: np.ndarray  # (ages,): the top value of W, scaled by the deviations of its units,
    disorder: np.ndarray  # and the width of that matrix's bulk. See `critical_coupling`.
    vectors: np.ndarray  # (modes, visible, *q): u of the last model.
    components: np.ndarray  # (components, visible, *q): of the data.
    shape: tuple[int, int]  # Of W, as a matrix.

    @property
    def exit_ages(self) -> np.ndarray:
        """The first age at which each mode stands clear of the bulk, or NaN."""
        is_out = self.values[:, : len(self.vectors)] > _MARGIN * self.edge[:, None]
        return np.where(is_out.any(0), self.ages[is_out.argmax(0)], np.nan)

    def __repr__(self) -> str:
        lines = ["mode    value  left the bulk at  nearest component  overlap  data's m"]
        for mode, age in enumerate(self.exit_ages):
            overlaps = np.append(self.overlaps[-1, mode], 0)
            lines.append(
                f"{mode + 1:4}{self.values[-1, mode]:9.2f}"
                f"{'never' if np.isnan(age) else f'{age:,.0f}':>18}"
                f"{overlaps.argmax() + 1:19}{overlaps.max():9.2f}"
                f"{self.magnetisation[-1, mode]:10.3f} ± {self.spread[-1, mode]:.3f}"
            )
        return "\n".join(lines)


def spectrum(
    ages: Sequence[int], models: Iterable[RBM], data: np.ndarray, num_modes: int = 10
) -> Spectrum:
    """Follow the leading `num_modes` through `models`, which are read one at a time.

    The bulk is taken from the median singular value, so at most half of the modes can leave it.
    """
    require_positive(num_modes=num_modes)
    found: list[tuple] = []
    for _, model in zip(ages, models, strict=True):
        if not found:
            check_states(model, data)
            states = reference_rows(np.asarray(data))
            embedded = np.asarray(model.units.embed(states))
            components = principal_components(embedded, num_modes)[1]
            rows = embedded.reshape(len(embedded), -1)
            axes = components.reshape(-1, rows.shape[1])
        matrix = np.asarray(model.matrix, float)
        vectors, values, _ = np.linalg.svd(matrix, full_matrices=False)
        vectors = vectors.T[:num_modes]
        vectors = vectors * np.where((vectors**3).sum(1, keepdims=True) < 0, -1, 1)
        order = rows @ vectors.T.astype(rows.dtype) / np.sqrt(model.num_visible)
        sites = rows.mean(0)
        scaled = (
            np.sqrt(np.outer(model.units.usual_variance(sites), _hidden_variance(model, states)))
            * matrix
        )
        strengths = np.linalg.svd(scaled, compute_uv=False)
        found.append(
            (
                values,
                noise_level(values, matrix.shape) * np.sqrt(matrix.shape).sum(),
                np.abs(vectors @ axes.T),
                order.mean(0),
                order.std(0),
                strengths[0],
                noise_level(strengths, matrix.shape) * matrix.size**0.25,
            )
        )
    columns = (np.array(column) for column in zip(*found, strict=True))
    last = vectors.reshape(-1, *embedded.shape[1:])
    return Spectrum._make([np.array(ages), *columns, last, components, matrix.shape])


@jax.jit
def _hidden_variance(model: RBM, visible: Array) -> Array:
    """Of each hidden unit over these rows: that given a row, and that between the rows."""
    field = hidden_field(model, visible)
    return model.hidden_units.variance(field).mean(0) + model.hidden_units.mean(field).var(0)


def noise_level(values: np.ndarray, shape: tuple[int, ...]) -> float:
    """The deviation of the entries of a random matrix with the same median singular value.

    >>> noise = 0.3 * np.random.default_rng(0).normal(size=(200, 50))
    >>> print(f"{noise_level(np.linalg.svd(noise, compute_uv=False), noise.shape):.1f}")
    0.3
    """
    small, large = sorted(np.sqrt(shape))
    low, high = large - small, large + small
    s = np.linspace(low, high, 2001)[1:-1]
    cumulative = np.cumsum(np.sqrt((high**2 - s**2) * (s**2 - low**2)) / s)  # Marchenko-Pastur.
    return float(np.median(values) / np.interp(0.5, cumulative / cumulative[-1], s))


def critical_coupling(disorder: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The `Spectrum.coupling` above which the TAP equations have two solutions along the top mode.

    That is where the mode, less the part that the bulk adds to it, reaches one. It holds for a
    `disorder` below one. Above that lies the glass.
    """
    aspect = np.sqrt(shape[0] / shape[1])
    return np.sqrt((1 + disorder**2 * aspect) * (1 + disorder**2 / aspect))
