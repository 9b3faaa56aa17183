"""Wide RBMs that can be solved: many small blocks, joined at most by a few global hidden units.

Given the global units the blocks are independent, and each is summed over its own hidden layers.
Sites and units are shuffled, so that nothing shows the blocks but the weights themselves.
"""

from typing import Literal, NamedTuple

import jax.numpy as jnp
import numpy as np
from scipy import optimize
from scipy.special import expit, logsumexp, softmax

from rbmjax import RBM
from rbmjax.model.units import BINARY, Potts

Style = Literal["two modes", "three modes", "dense"]


class Block(NamedTuple):
    """Binary sites are kept as two colours, here and in the global weights."""

    weights: np.ndarray  # (sites, colours, units)
    bias: np.ndarray  # (sites, colours)
    hidden_bias: np.ndarray  # (units,)
    side: np.ndarray  # (units,): the block's weight is the chance that side · (h − ½) > 0.

    @property
    def layers(self) -> np.ndarray:
        return _all_layers(len(self.side))

    def fields(self, outer: np.ndarray | float = 0.0) -> np.ndarray:
        """(layers, sites, colours), with a further field from outside."""
        return np.tensordot(self.layers, self.weights, (1, 2)) + self.bias + outer

    def log_weights(self, outer: np.ndarray | float = 0.0) -> np.ndarray:
        """Of every hidden layer, with the sites summed out."""
        return np.logaddexp.reduce(self.fields(outer), -1).sum(1) + self.layers @ self.hidden_bias

    @property
    def is_up(self) -> np.ndarray:
        return (self.layers - 0.5) @ self.side > 0

    @property
    def barrier(self) -> float:
        """Nats from the lighter of two modes to the pass, along the count of aligned units."""
        count = np.rint((self.layers - 0.5) @ np.sign(self.side) + len(self.side) / 2)
        log_weights, half = self.log_weights(), len(self.side) // 2
        profile = np.array([logsumexp(log_weights[count == n]) for n in range(len(self.side) + 1)])
        low, high = profile[:half].argmax(), half + profile[half:].argmax()
        return float(min(profile[low], profile[high]) - profile[low : high + 1].min())


class Product:
    """Blocks, and global units with weights of shape (blocks, sites, colours, units) on them."""

    def __init__(
        self, rng: np.random.Generator, blocks: list[Block], links: np.ndarray, is_binary: bool
    ) -> None:
        self.blocks, self._tops = blocks, _all_layers(links.shape[-1])
        self._outer = np.tensordot(self._tops, links, (1, 3))
        tables = np.array([list(map(Block.log_weights, blocks, outer)) for outer in self._outer])
        of_tops = logsumexp(tables, -1).sum(1)
        # Each global unit is given a bias that leaves both of its values some weight.
        fit = np.linalg.lstsq(np.c_[self._tops, np.ones(len(of_tops))], of_tops)[0][:-1]
        top_bias = rng.normal(0, 0.7, len(fit)) - fit
        of_tops += self._tops @ top_bias
        self.log_z = float(logsumexp(of_tops))
        self._top_law, self._laws = softmax(of_tops), softmax(tables, -1)

        count, sites, colours, _ = links.shape
        weights = np.einsum("bich,bd->bicdh", [x.weights for x in blocks], np.eye(count))
        weights = np.concatenate([weights.reshape(count, sites, colours, -1), links], -1)
        weights = weights.reshape(count * sites, colours, -1)
        bias = np.concatenate([x.bias for x in blocks])
        hidden_bias = np.concatenate([*(x.hidden_bias for x in blocks), top_bias])
        self._arrays = weights, hidden_bias
        if is_binary:  # Colour 0 becomes the origin of each site.
            self.log_z -= bias[:, 0].sum()
            hidden_bias = hidden_bias + weights[:, 0].sum(0)
            weights, bias = weights[:, 1] - weights[:, 0], bias[:, 1] - bias[:, 0]
        self._order, units = rng.permutation(len(bias)), rng.permutation(len(hidden_bias))
        arrays = weights[self._order][..., units], bias[self._order], hidden_bias[units]
        self.model = RBM(
            *(jnp.asarray(x, jnp.float32) for x in arrays), BINARY if is_binary else Potts(colours)
        )

    @property
    def masses(self) -> np.ndarray:
        """The weight of each block, and then the mean of each global unit."""
        up = (self._laws * [block.is_up for block in self.blocks]).sum(-1)
        return self._top_law @ np.c_[up, self._tops]

    def modes(self, visible: np.ndarray) -> np.ndarray:
        """(states, masses): numbers whose means under the model are exactly the `masses`."""
        weights, hidden_bias = self._arrays
        unshuffled = visible[:, np.argsort(self._order)]
        fields = sum((unshuffled == c) @ weights[:, c] for c in range(weights.shape[1]))
        hidden = np.random.default_rng(0).random(fields.shape) < expit(fields + hidden_bias)
        sides = np.array([block.side for block in self.blocks])
        local = hidden[:, : sides.size].reshape(-1, *sides.shape)
        return np.c_[((local - 0.5) * sides).sum(-1) > 0, hidden[:, sides.size :]].astype(float)

    def sample(self, rng: np.random.Generator, count: int, skew: float = 0.0) -> np.ndarray:
        """Exact samples. With a `skew`, each block's odds are wrong by about so many nats."""
        tops = rng.choice(len(self._tops), count, p=self._top_law)
        rows = np.zeros((count, *self._outer.shape[1:3]), np.uint8)
        for number, block in enumerate(self.blocks):
            laws = self._laws[:, number] * np.exp(skew * rng.normal() * block.is_up)
            for top in np.unique(tops):
                layers = rng.choice(laws.shape[1], sum(tops == top), p=laws[top] / laws[top].sum())
                fields = block.fields(self._outer[top, number])[layers]
                rows[tops == top, number] = (fields + rng.gumbel(size=fields.shape)).argmax(-1)
        return rows.reshape(count, -1)[:, self._order]


def random_product(
    rng: np.random.Generator,
    num_blocks: int,
    shape: tuple[int, int] = (30, 10),
    *,
    style: Style = "two modes",
    colours: int | None = None,
    num_global: int = 0,
    cross_talk: bool = False,
) -> Product:
    """Blocks of (sites, units), binary or of Potts sites with so many `colours`.

    Global units make clusters with barriers of their own. With `cross_talk` they are weak, and
    couple the modes of the blocks.
    """
    blocks = [random_block(rng, shape, colours or 2, style) for _ in range(num_blocks)]
    links = rng.standard_normal((num_blocks, shape[0], colours or 2, num_global))
    axes = np.array([_axis(block) for block in blocks])[..., None]
    along = (links * axes).sum((1, 2), keepdims=True) / (axes**2).sum((1, 2), keepdims=True)
    links = (links - along * axes) * (2 if cross_talk else 20) / np.sqrt(num_blocks * shape[0])
    # The nats by which a global unit shifts the odds of each block.
    shifts = rng.normal(0, 0.5 if cross_talk else 1, along.shape)
    links += shifts * axes / (axes**2).sum((1, 2), keepdims=True)
    if num_global:  # Centred, so that the global units do not drive a block into one mode.
        for number, block in enumerate(blocks):
            blocks[number] = block._replace(bias=block.bias - links[number].sum(-1) / 2)
    return Product(rng, blocks, links, colours is None)


def random_block(
    rng: np.random.Generator, shape: tuple[int, int], colours: int, style: Style
) -> Block:
    """Two modes with a barrier of 5 to 25 nats, three modes, or a glass of dense weights."""
    sites, units = shape
    side = rng.choice([-1.0, 1.0], units) * rng.uniform(0.9, 1.1, units)
    noise = rng.standard_normal((sites, colours, units))
    bias, odds = rng.normal(0, 0.3, (sites, colours)), rng.normal(0, 0.8)
    patterns = np.eye(colours)[rng.integers(colours, size=(3, sites))] - 1 / colours

    def centred(weights: np.ndarray) -> Block:
        weights = weights - weights.mean(1, keepdims=True)
        block = Block(weights, bias - weights.sum(-1) / 2, np.zeros(units), side)
        for _ in range(4):
            log_weights = block.log_weights()
            found = logsumexp(log_weights[block.is_up]) - logsumexp(log_weights[~block.is_up])
            block = block._replace(hidden_bias=block.hidden_bias + (odds - found) * side / units)
        return block

    if style == "dense":
        return centred(noise * rng.uniform(0.8, 1.6))
    if style == "three modes":  # Three teams of units, each of which silences the others.
        team = np.arange(units) % 3
        side = np.where(team == 0, 1.0, 1e-3 * side)
        weights = np.moveaxis(patterns - patterns.mean(0), 0, -1)[..., team]
        weights = rng.uniform(6, 9) / units * (weights + 0.1 * noise)
        block = Block(weights, bias, np.zeros(units), side)
        tops = [2 ** np.flatnonzero(team == n) for n in range(3)]
        gains = np.array([block.log_weights()[x.sum()] for x in tops]) - block.log_weights()[0]
        gains += rng.normal(0, 0.7, 3) - 10
        return block._replace(hidden_bias=-(gains / np.bincount(team))[team])
    unit, barrier = patterns[0][..., None] * side + 0.15 * noise, rng.uniform(5, 25)
    scale = optimize.brentq(lambda x: centred(x * unit).barrier - barrier, 0.01, 5, xtol=0.003)
    return centred(scale * unit)


def _axis(block: Block) -> np.ndarray:
    """The change of the sites' means between the two sides of a block."""
    law, means = softmax(block.log_weights()), softmax(block.fields(), -1)
    up, down = (np.average(means[x], 0, law[x] + 1e-300) for x in (block.is_up, ~block.is_up))
    return up - down


def _all_layers(count: int) -> np.ndarray:
    return (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(float)
