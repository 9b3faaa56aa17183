"""Pytrees that name the kinds of their units."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, TypeVar

from jax.tree_util import GetAttrKey, register_pytree_with_keys

T = TypeVar("T")


def register_with_units(cls: type[T]) -> type[T]:
    """Register a dataclass of arrays whose fields from `units` and `hidden_units` on are static.

    It differs from `jax.tree_util.register_dataclass` in one thing: any parameters of the hidden
    units, and then of the sites, follow as further leaves.
    """
    every = [field.name for field in fields(cls)]  # type: ignore[arg-type]
    names, rest = every[: every.index("units")], every[every.index("hidden_units") + 1 :]

    def flatten(node: Any) -> tuple[list[tuple[GetAttrKey, Any]], tuple]:
        own = own_parameters(node.units, node.hidden_units)
        leaves = {name: getattr(node, name) for name in names} | own
        kinds = with_parameters(node.units, node.hidden_units, [None] * len(own))
        static = *kinds, *(getattr(node, x) for x in rest)
        return [(GetAttrKey(name), leaf) for name, leaf in leaves.items()], static

    def unflatten(static: tuple, children: Any) -> T:
        (units, kind, *others), leaves = static, list(children)
        kinds = with_parameters(units, kind, leaves[len(names) :])
        return cls(*leaves[: len(names)], *kinds, *others)  # type: ignore[call-arg]

    register_pytree_with_keys(cls, flatten, unflatten)
    return cls


def own_parameters(units: Any, hidden_units: Any) -> dict[str, Any]:
    """Those of the two kinds, in the order of the leaves."""
    return {x: getattr(kind, x) for kind in (hidden_units, units) for x in kind.parameter_names}


def with_parameters(units: Any, hidden_units: Any, values: Sequence[Any]) -> tuple[Any, Any]:
    """The two kinds with other `values` of those."""
    left = iter(values)
    hidden_units, units = (
        kind.having(**{x: next(left) for x in kind.parameter_names})
        for kind in (hidden_units, units)
    )
    return units, hidden_units
