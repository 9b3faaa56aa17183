"""Fit a `ProductMixture` to states in the modes of a model, and choose its groups and clusters."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import NamedTuple

import jax
import numpy as np
from jax import Array
from scipy.spatial.distance import cdist

from rbmjax.core.blocks import BLOCK_SIZE, blocks, join, take
from rbmjax.model import RBM, hidden_mean, sample_hidden, visible_mean
from rbmjax.model.product_mixture import ProductMixture
from rbmjax.model.rbm import features, resting_mean
from rbmjax.modes.clusters import find_clusters, partition
from rbmjax.modes.groups import (
    Groups,
    farthest_first,
    lasting_labels,
    propose_groups,
    squared_weights,
)
from rbmjax.sampling.chains import relax

_FLOOR = 1e-4  # On every probability, so that the mixture covers all states.
_LAG = 20  # Sweeps, which a mode must outlast.
_SETTLING = 20  # Sweeps, in which copies of a state spread over its mode.
_POOLED = 2.0  # States' worth of pull, towards what a part is like in the other components.
_MARGIN = 0.3  # Nats per state, by which a more costly mixture must be better.
_PARTS_PER_COMPONENT = 32  # Of those that the caller allows, in all.
_CLUSTER_COUNTS = 2, 3, 4, 6, 8
_LAWS_AT_A_TIME = 32


class Seen(NamedTuple):
    """States (v, h), and the mean of each layer given the other. The sites are embedded, flat."""

    sites: np.ndarray
    hidden: np.ndarray
    site_means: np.ndarray
    hidden_means: np.ndarray


class Layout(NamedTuple):
    """The groups, and where each state belongs."""

    groups: Groups
    modes: np.ndarray  # (states, groups)
    clusters: np.ndarray  # (states,)


def observe(key: Array, model: RBM, visible: np.ndarray) -> Seen:
    parts = [
        take(_observe(jax.random.fold_in(key, n), model, visible[index]), slice(own))
        for n, (index, own) in enumerate(blocks(len(visible), BLOCK_SIZE))
    ]
    return Seen(*join(parts))


def sketch_states(
    key: Array, model: RBM, states: np.ndarray, num_clusters: int, num_components: int
) -> list[ProductMixture]:
    """A mixture of `num_clusters` whole rows, after any products that fit unseen `states` better.

    `num_components` bounds the size of a product. With 1, none is looked for.
    """
    seen_key, lag_key, later_key = jax.random.split(key, 3)
    seen = observe(seen_key, model, states)
    cells = partition(seen.sites, num_clusters)
    plain = whole_rows(model, _nearest(seen.sites, *cells))
    squares = squared_weights(model)
    # Gaussian sites do not saturate, so their many weak weights tie any groups together.
    proposals = propose_groups(squares) if num_components > 1 and not model.units.is_real else []
    if not proposals:
        return [fit(model, seen, plain)]

    later = [
        relax(jax.random.fold_in(lag_key, n), model, states[index], _LAG)[:own]
        for n, (index, own) in enumerate(blocks(len(states), BLOCK_SIZE))
    ]
    after = observe(later_key, model, np.concatenate(later)).hidden_means
    most = _PARTS_PER_COMPONENT * num_components
    layouts = [_split(x, seen.hidden_means, after, max(num_components // 2, 2)) for x in proposals]
    layouts = [x for x in layouts if x.groups.num_groups > 1 and _size(x) <= most]
    if not layouts:
        return [fit(model, seen, plain)]

    best = max(layouts, key=lambda layout: _score(model, seen, layout))
    clustered = [best._replace(clusters=x) for x in _clusterings(model, seen, best, squares)]
    fitting = [x for x in clustered if _size(x) <= most and x.clusters.max() < num_components]
    fitting.sort(key=_size)
    scores = [_score(model, seen, layout) for layout in fitting]
    chosen = 0
    for number, score in enumerate(scores):
        chosen = number if score > scores[chosen] + _MARGIN else chosen
    # Clusters may be a trace of where the states began, so the product without them comes first.
    least = _score(model, seen, plain) + _MARGIN
    products = [fitting[x] for x in sorted({0, chosen}) if scores[x] > least]
    return [fit(model, seen, layout) for layout in [*products, plain]]


def whole_rows(model: RBM, clusters: np.ndarray) -> Layout:
    """The layout of a plain mixture: one group, with one mode in each cluster."""
    groups = Groups(np.zeros(model.num_visible, int), np.zeros(model.num_hidden, int))
    return Layout(groups, np.zeros((len(clusters), 1), int), clusters)


def fit(
    model: RBM, seen: Seen, layout: Layout, used: np.ndarray | slice = slice(None)
) -> ProductMixture:
    """A part for each mode in each cluster, with the model's own means around its `used` states."""
    sizes = layout.modes.max(0) + 1
    first, group = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes)
    num_clusters, modes = layout.clusters.max() + 1, layout.modes[used]
    in_part = np.zeros((len(modes), len(group)), np.float32)
    np.put_along_axis(in_part, first + modes, 1, 1)
    members = [layout.clusters[used] == cluster for cluster in range(num_clusters)]
    counts = np.array([in_part[x].sum(0) for x in members], float)
    pull, pooled_counts = (_POOLED if len(group) > 1 else 1e-3), counts.sum(0)[:, None]

    def average(values: np.ndarray, owner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(clusters, ranks, units) means in the parts of each unit's group, and their counts."""
        sums = np.array([in_part[x].T @ values[used][x] for x in members])
        pooled = (sums.sum(0) + 1e-3 * values.mean(0)) / (pooled_counts + 1e-3)
        part = first[owner] + np.minimum(np.arange(sizes.max())[:, None], sizes[owner] - 1)
        units = np.arange(len(owner))
        weight = counts[:, part] + pull
        return (sums[:, part, units] + pull * pooled[part, units]) / weight, weight

    colours = model.visible_bias.size // model.num_visible
    sites, _ = average(seen.site_means, np.repeat(layout.groups.of_sites, colours))
    hidden, weight = average(seen.hidden_means, layout.groups.of_units)
    hidden = (weight * hidden + np.asarray(resting_mean(model))) / (weight + 1)
    rank = np.arange(len(group)) - first[group]
    on_sites, on_units, of_sites, of_units = (x[:, rank] for x in _laws(model, sites, hidden))
    has_site, has_unit = (group[:, None] == owner for owner in layout.groups)

    site_means = sites[:, rank] * np.repeat(has_site, colours, 1)
    couplings = site_means @ np.asarray(model.matrix) @ (hidden[:, rank] * has_unit).swapaxes(1, 2)

    totals = np.array([x.sum() for x in members], float)
    shares = (counts + (pooled_counts.T + 1) / (len(modes) + sizes[group])) / (totals[:, None] + 1)
    totals += 0.2 * totals.mean()
    return ProductMixture(
        np.log(totals / totals.sum()),
        np.log(shares),
        on_sites * np.asarray(model.units.per_colour(has_site)),
        on_units * has_unit,
        (of_sites * has_site).sum(-1, float) + (of_units * has_unit).sum(-1, float),
        couplings * (group[:, None] != group),
        group,
    )


def add_modes(
    key: Array, model: RBM, mixture: ProductMixture, missed: np.ndarray, count: int
) -> ProductMixture:
    """A plain mixture with `count` more components, around the most unlike `missed` states."""
    relax_key, seen_key = jax.random.split(key)
    sites = np.asarray(model.units.embed(np.resize(missed, (BLOCK_SIZE, model.num_visible))))
    sites = sites.reshape(BLOCK_SIZE, -1)[: len(missed)]
    # Of the states nearest to each far-flung one, the first is the most missed.
    cells = cdist(sites, sites[farthest_first(sites, count)], "sqeuclidean").argmin(1)
    seeds = np.resize(np.unique(cells, return_index=True)[1], count)
    clusters = np.arange(BLOCK_SIZE) % count
    states = relax(relax_key, model, missed[seeds[clusters]], _SETTLING)
    more = fit(model, observe(seen_key, model, states), whole_rows(model, clusters))
    share = count / (count + len(mixture.log_weights))
    names = [x.name for x in fields(mixture) if x.name != "group"]
    joined = {x: np.concatenate([getattr(mixture, x), getattr(more, x)]) for x in names}
    shares = np.repeat([1 - share, share], [len(x.log_weights) for x in (mixture, more)])
    return replace(mixture, **joined | {"log_weights": joined["log_weights"] + np.log(shares)})


@jax.jit
def _observe(key: Array, model: RBM, visible: Array) -> tuple[Array, ...]:
    hidden = sample_hidden(key, model, visible)
    means = visible_mean(model, hidden).reshape(len(visible), -1)
    return features(model, visible), hidden, means, hidden_mean(model, visible)


def _laws(model: RBM, sites: np.ndarray, hidden: np.ndarray) -> list[np.ndarray]:
    """The fields that give these means in both layers, and then their log-normalisers."""
    batch = hidden.shape[:2]
    means = sites.reshape(-1, *model.visible_bias.shape), hidden.reshape(-1, model.num_hidden)
    parts = [
        take(_some_laws(model, *(x[index].astype(model.weights.dtype) for x in means)), slice(own))
        for index, own in blocks(len(means[0]), _LAWS_AT_A_TIME)
    ]
    return [x.reshape(*batch, *x.shape[1:]) for x in join(parts)]


@jax.jit
def _some_laws(model: RBM, sites: Array, hidden: Array) -> tuple[Array, ...]:
    units, kind = model.units, model.hidden_units
    on_sites = units.field_for(units.kept_inside(sites, _FLOOR))
    on_units = kind.field_for((hidden + 2 * _FLOOR * resting_mean(model)) / (1 + 2 * _FLOOR))
    return on_sites, on_units, units.log_normalizer(on_sites), kind.log_normalizer(on_units)


def _split(groups: Groups, before: np.ndarray, after: np.ndarray, most: int) -> Layout:
    """The modes of each group, from its hidden means. All groups with a single mode become one."""
    owned = (groups.of_units == group for group in range(groups.num_groups))
    modes = np.stack([lasting_labels(before[:, x], after[:, x], most) for x in owned], 1)
    names = np.where(modes.any(0), np.arange(groups.num_groups), -1)
    _, kept, renamed = np.unique(names, return_index=True, return_inverse=True)
    merged = Groups(renamed[groups.of_sites], renamed[groups.of_units])
    return Layout(merged, modes[:, kept], np.zeros(len(modes), int))


def _clusterings(
    model: RBM, seen: Seen, layout: Layout, squares: np.ndarray
) -> Iterator[np.ndarray]:
    """Guesses at clusters that all groups share, starting with none."""
    yield layout.clusters
    of_sites, of_units = layout.groups
    inside = (squares * (of_sites[:, None] == of_units)).sum(0)
    is_global = 2 * np.bincount(of_units, inside) < np.bincount(of_units, squares.sum(0))
    if is_global.any():  # Such a group acts mostly on the sites of others.
        yield np.unique(layout.modes[:, is_global], axis=0, return_inverse=True)[1].ravel()
    colours = model.visible_bias.size // model.num_visible
    unexplained = seen.site_means.copy()
    for group, modes in enumerate(layout.modes.T):
        for mode in range(modes.max() + 1):
            cell = np.ix_(modes == mode, np.repeat(of_sites, colours) == group)
            unexplained[cell] -= unexplained[cell].mean(0)
    for points in (unexplained, seen.site_means):
        clusters = find_clusters(points)
        for count in _CLUSTER_COUNTS:
            yield _nearest(points, *clusters.partition(count))


def _nearest(
    points: np.ndarray, axes: np.ndarray | Array, centers: np.ndarray | Array
) -> np.ndarray:
    distances = (((points @ axes.T)[:, None] - centers) ** 2).sum(-1)
    return np.unique(distances.argmin(1), return_inverse=True)[1]


def _size(layout: Layout) -> int:
    return int((layout.clusters.max() + 1) * (layout.modes.max(0) + 1).sum())


def _score(model: RBM, seen: Seen, layout: Layout) -> float:
    """The mean ln q of every fourth state, from a fit to the others."""
    is_held = np.arange(len(seen.sites)) % 4 == 0
    mixture = fit(model, seen, layout, ~is_held)
    return float(mixture.weigh(seen.sites[is_held], seen.hidden[is_held])[0].mean())
