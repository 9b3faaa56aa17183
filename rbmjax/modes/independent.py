"""Laws of independent sites, fitted on the host. Their ln p is linear in a few terms of a row."""

import numpy as np

from rbmjax.model import GaussianSites, Units

_LEAST_VARIANCE = 4e-4  # In units of a Gaussian site's scale, as in training.


def terms_of(units: Units, rows: np.ndarray) -> np.ndarray:
    """(rows, terms): the one-hot code of each site, or 1, x and x² of a Gaussian one."""
    if units.is_real:
        code = np.asarray(units.embed(rows))[..., None] ** np.arange(3, dtype=np.float32)
    else:
        code = rows[..., None] == np.arange(units.num_colours)
    return code.reshape(len(code), -1).astype(np.float32)


def blank_terms(units: Units, num_sites: int) -> np.ndarray:
    """Their means if nothing is known, which serve as a pseudocount."""
    own = [1, 0, 1] if units.is_real else [units.blank_mean] * units.num_colours
    return np.tile(np.array(own, np.float32), num_sites)


def coefficients(units: Units, means: np.ndarray) -> np.ndarray:
    """Those of the terms in ln p, for the laws that give the terms these (terms, laws) `means`."""
    if not isinstance(units, GaussianSites):
        return np.log(np.maximum(means, 1e-30))
    mean = means[1::3]
    variance = np.maximum(means[2::3] - mean**2, _LEAST_VARIANCE)
    constant = mean**2 / variance + np.log(2 * np.pi * variance * units.scale[..., None] ** 2)
    return np.stack([-constant / 2, mean / variance, -0.5 / variance], 1).reshape(means.shape)
