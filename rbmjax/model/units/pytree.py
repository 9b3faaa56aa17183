"""Pytrees that name the kinds of their units."""

from dataclasses import fields
from typing import Any, TypeVar

from jax.tree_util import GetAttrKey, register_pytree_with_keys

T = TypeVar("T")


def register_with_units(cls: type[T]) -> type[T]:
    """Register a dataclass of arrays that ends in the static `units` and `hidden_units`.

    It differs from `jax.tree_util.register_dataclass` in one thing: if the hidden units have
    parameters of their own, these follow as further leaves.
    """
    names = [field.name for field in fields(cls)[:-2]]  # type: ignore[arg-type]

    def flatten(node: Any) -> tuple[list[tuple[GetAttrKey, Any]], tuple]:
        kind = node.hidden_units
        own = {name: getattr(kind, name) for name in kind.parameter_names}
        leaves = {name: getattr(node, name) for name in names} | own
        static = node.units, kind.having(**dict.fromkeys(own))
        return [(GetAttrKey(name), leaf) for name, leaf in leaves.items()], static

    def unflatten(static: tuple, children: Any) -> T:
        (units, kind), leaves = static, list(children)
        own = dict(zip(kind.parameter_names, leaves[len(names) :], strict=True))
        return cls(*leaves[: len(names)], units, kind.having(**own))  # type: ignore[call-arg]

    register_pytree_with_keys(cls, flatten, unflatten)
    return cls
