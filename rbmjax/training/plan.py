"""The schedule of a run, in update numbers."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

AGES_PER_DECADE = 8

ENOUGH_UPDATES = 1000
"""A run that is much shorter has little more than the means of the sites."""


class Plan(NamedTuple):
    """The full learning rate up to update `settle_from`, then a fourth power down to zero.

    The weights of clusters swing by nats from one full step to the next. They come to rest only
    over many updates at a thousandth of the rate, which a straight line would not leave. With
    `settle_from` equal to `num_updates` the rate is constant.
    """

    num_updates: int
    settle_from: int

    def pace(self, age: int | Array) -> Array:
        """The factor on the optimiser's step. It is zero from the end of the plan on."""
        left = (self.num_updates - age) / jnp.maximum(self.num_updates - self.settle_from, 1)
        return jnp.clip(left, 0.0, 1.0) ** 4

    def phase(self, age: int) -> str:
        if age >= self.num_updates:
            return "done"
        return "settling" if age >= self.settle_from else "learning"


def make_plan(num_updates: int, settling: float = 0.5, age: int = 0) -> Plan:
    """Spend the last share `settling` of the run on settling, but none of what is already done.

    >>> make_plan(1000), make_plan(1000, age=800)
    (Plan(num_updates=1000, settle_from=500), Plan(num_updates=1000, settle_from=800))
    """
    return Plan(num_updates, max(age, round(num_updates * (1 - settling))))


def next_kept_age(age: int) -> int:
    """The first of the log-spaced ages 1, 2, 3, 4, 6, 7, 10, 13, 18, ... that is above `age`."""
    exponent = 0
    while (kept := round(10 ** (exponent / AGES_PER_DECADE))) <= age:
        exponent += 1
    return kept
