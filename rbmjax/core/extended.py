"""Further attributes for a released named tuple. Programs unpack it, so it can gain no field."""

from typing import Any, Self


class Extended:
    """List it before the tuple among the bases, and declare the attributes with their defaults.

    As with `os.stat_result`, they can be read by name only. `_replace` sets and keeps them.

    >>> from collections import namedtuple
    >>> class Point(Extended, namedtuple("Point", "x y")):
    ...     unit: str = "m"
    >>> point = Point(1, 2)._replace(unit="km")._replace(x=3)
    >>> tuple(point), point.unit
    ((3, 2), 'km')
    """

    def _replace(self, **changes: Any) -> Self:
        fields = self._fields  # type: ignore[attr-defined]
        own = {x: changes.pop(x) for x in list(changes) if x not in fields and hasattr(self, x)}
        new = super()._replace(**changes)  # type: ignore[misc]
        vars(new).update(vars(self) | own)
        return new
