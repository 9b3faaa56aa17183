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
        own = {name: changes.pop(name) for name in type(self).__annotations__ if name in changes}
        new = super()._replace(**changes)  # type: ignore[misc]
        vars(new).update(vars(self) | own)
        return new
