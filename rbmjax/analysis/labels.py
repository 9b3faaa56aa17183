"""What a model with labels says of rows that come without them. All of it is exact."""

import jax
import numpy as np
from scipy.special import logsumexp, softmax

from rbmjax.analysis.equilibrium.likelihood import free_energies
from rbmjax.core.blocks import BLOCK_SIZE, blocks
from rbmjax.model import RBM
from rbmjax.model.labels import label_scores


def label_probabilities(model: RBM, rows: np.ndarray) -> np.ndarray:
    """(rows, labels): p(label | v). The model's units beyond the rows' sites are the labels'."""
    return softmax(_scores(model, rows), 1)


def with_likeliest_labels(model: RBM, rows: np.ndarray) -> np.ndarray:
    """States of all visible units."""
    if rows.shape[1] == model.num_visible:
        return rows
    return _with_codes(rows, _scores(model, rows))


def marginal_free_energies(model: RBM, rows: np.ndarray) -> np.ndarray:
    """F of each row, summed over any labels that the model has."""
    if rows.shape[1] == model.num_visible:
        return free_energies(model, rows)
    scores = _scores(model, rows)
    return free_energies(model, _with_codes(rows, scores)) + scores.max(1) - logsumexp(scores, 1)


def _scores(model: RBM, rows: np.ndarray) -> np.ndarray:
    compiled = jax.jit(label_scores)
    size = min(BLOCK_SIZE, max(2**24 // (model.num_visible - rows.shape[1]) // model.num_hidden, 1))
    parts = (np.asarray(compiled(model, rows[i]))[:own] for i, own in blocks(len(rows), size))
    return np.concatenate(list(parts), dtype=float)


def _with_codes(rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return np.hstack([rows, np.eye(scores.shape[1], dtype=rows.dtype)[scores.argmax(1)]])
