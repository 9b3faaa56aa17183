"""The law ∝ exp(−u²/2 − xu) on u ≥ 0, of which rectified units are made.

Its normaliser is Φ(x) = √(π/2) erfcx(x/√2). For a large x the usual formulas cancel to nothing in
float32, so there everything comes from Laplace's continued fraction 1/Φ = x + 1/(x + 2/(x + ...)).
"""

import math

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import erfc, ndtri

_FAR, _VERY_FAR = 3.0, 8.0
_DEPTHS = {4: 16, 8: 64}  # Of the fraction, by the bytes of a number.
_DEPTH_VERY_FAR = 8


@jax.custom_jvp
def log_normalizer(x: Array) -> Array:
    """ln Φ(x)."""
    near, far = jnp.minimum(x, _FAR), jnp.maximum(x, _FAR)
    tail = math.sqrt(math.pi / 2) * erfc(near / math.sqrt(2))
    logarithm = jnp.log(jnp.where(x < _FAR, tail, 1 / (far + _fraction(far)[0])))
    return jnp.where(x < _FAR, near**2 / 2, 0) + logarithm


@jax.custom_jvp
def mean(x: Array) -> Array:
    near = jnp.minimum(x, _FAR)
    hazard = math.sqrt(2 / math.pi) * jnp.exp(-(near**2) / 2) / erfc(near / math.sqrt(2))
    return jnp.where(x < _FAR, hazard - near, _fraction(jnp.maximum(x, _FAR))[0])


def variance(x: Array) -> Array:
    own, (first, second) = mean(x), _fraction(jnp.maximum(x, _FAR))
    return jnp.where(x < _FAR, 1 - own * (x + own), first * (second - first))


log_normalizer.defjvps(lambda change, _, x: -mean(x) * change)
mean.defjvps(lambda change, _, x: -variance(x) * change)


def draw(uniforms: Array, x: Array) -> Array:
    """The u beyond which these shares of the mass lie."""
    near, far = jnp.minimum(x, _VERY_FAR), jnp.maximum(x, _VERY_FAR)
    inverted = -ndtri(uniforms * erfc(near / math.sqrt(2)) / 2) - near
    # Far out, minus the logarithm of that share is quadratic in u to a part in a million.
    first, second = _fraction(far, _DEPTH_VERY_FAR)
    slope, bend, depth = far + first, 1 - first * (second - first), -2 * jnp.log(uniforms)
    solved = depth / (jnp.sqrt(slope**2 + bend * depth) + slope)
    return jnp.maximum(jnp.where(x < _VERY_FAR, inverted, solved), 0)


def _fraction(x: Array, depth: int | None = None) -> tuple[Array, Array]:
    """Its tails from the first and from the second term on. The first is the mean."""
    step, upper, lower = 1 / x**2, jnp.ones_like(x), jnp.ones_like(x)
    for term in range(depth or _DEPTHS[x.dtype.itemsize], 2, -1):
        upper, lower = upper + term * step * lower, upper
    second = 2 * lower / (x * upper)
    return 1 / (x + second), second
