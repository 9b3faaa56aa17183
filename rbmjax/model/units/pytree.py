"""Pytrees that name the kinds of their units."""

from dataclasses import fields
from typing import Any, TypeVar

from jax.tree_util import GetAttrKey, register_pytree_with_keys

T = TypeVar("T")


def register_with_units(cls: type[T]) -> type[T]:
    """Register a dataclass of arrays whose fields from `units` and `hidden_units` on are static.

    It differs from `jax.tree_util.register_dataclass` in one thing: if the hidden units have
    parameters of their own, these follow as further leaves.
    """
    every = [field.name for field in fields(cls)]  # type: ignore[arg-type]
    names, rest = every[: every.index("units")], every[every.index("hidden_units") + 1 :]

    def flatten(node: Any) -> tuple[list[tuple[GetAttrKey, Any]], tuple]:
        kind = node.hidden_units
        own = {name: getattr(kind, name) for name in kind.parameter_names}
        leaves = {name: getattr(node, name) for name in names} | own
        static = node.units, kind.having(**dict.fromkeys(own)), *(getattr(node, x) for x in rest)
        return [(GetAttrKey(name), leaf) for name, leaf in leaves.items()], static

    def unflatten(static: tuple, children: Any) -> T:
        (units, kind, *others), leaves = static, list(children)
        own = dict(zip(kind.parameter_names, leaves[len(names) :], strict=True))
        return cls(*leaves[: len(names)], units, kind.having(**own), *others)  # type: ignore[call-arg]

    register_pytree_with_keys(cls, flatten, unflatten)
    return cls
