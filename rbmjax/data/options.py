"""The options of `load_data`: what they ask for, and which of them a source has a use for."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

from rbmjax.core.errors import InputError
from rbmjax.data.formats.format import OF_READERS
from rbmjax.data.sources import Reader, name_of, open_source
from rbmjax.model import Binary, Potts, Units

VisibleUnits = Literal["gaussian"]
"""A kind of site that the values alone do not imply."""


def options_for(source: Any, options: Mapping[str, Any], others: Iterable[Any]) -> dict[str, Any]:
    """Of keywords of `load_data` that several sources share, those to pass for one of them.

    What it ignores is left out if one of the `others` takes it. What none takes stays, so that
    `load_data` refuses it.
    """
    given = given_options(**{name: options.get(name) for name in (*OF_READERS, "sites")})

    def unused_by(source: Any) -> set[str]:
        try:
            return set(unused_options(given, open_source(source, given.get("array"))))
        except InputError as error:
            raise InputError(f"{name_of(source)}: {error}") from error

    others = [other for other in others if other is not None and other is not source]
    unused = unused_by(source) if given and others else set()
    elsewhere = {name for other in others if unused for name in unused - unused_by(other)}
    return {name: value for name, value in options.items() if name not in elsewhere}


def given_options(**options: Any) -> dict[str, Any]:
    """Those that differ from their defaults."""
    return {
        k: x
        for k, x in options.items()
        if x is not None and x is not False and not (k == "unknown" and x == "gap")
    }


def unused_options(given: Mapping[str, Any], reader: Reader | None = None) -> list[str]:
    """To skip 0 rows or columns is what every source does."""
    taken = [] if reader is None else [*reader.options, *reader.used]
    taken += ["sites"] * (reader is None or not reader.has_sites)
    return [k for k, x in given.items() if k not in taken and not (isinstance(x, int) and x == 0)]


def refuse_options(options: Collection[str], kind: str) -> None:
    if options:
        flags = " and ".join(f"--{name.replace('_', '-')}" for name in options)
        raise InputError(f"{flags} would have no effect on {kind}")


def units_for(
    num_colours: int | None, letters: str | None, threshold: float | None, draw: bool, seed: int
) -> Units:
    if num_colours is not None and not 2 <= num_colours <= 256:
        raise InputError(f"the number of colours must be from 2 to 256, not {num_colours}")
    if letters and num_colours not in (None, len(letters)):
        raise InputError(f"the alphabet {letters} has {len(letters)} colours, not {num_colours}")
    num_colours = len(letters) if letters else num_colours
    units = Potts(num_colours, letters) if num_colours and num_colours > 2 else Binary()
    if threshold is not None and not (0 <= threshold < 1 and units == Binary()):
        raise InputError(
            "a threshold is a fraction of white, from 0 to below 1, and gives 0/1 data"
        )
    if draw and (threshold is not None or units != Binary() or seed < 0):
        raise InputError("drawn grey levels take no threshold, no colours and no negative seed")
    if seed and not draw:
        raise InputError("--draw-seed, the seed of load_data, would have no effect without --draw")
    return units
