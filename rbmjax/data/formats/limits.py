"""How large a small file may turn out to be. Whatever claims more is refused before it is read."""

import os

from rbmjax.core.errors import InputError

MOST_BYTES = 4 * 10**9
"""What any file may expand to."""

MOST_EXPANSION, ALWAYS_ALLOWED = 500, 250 * 10**6
"""Above so many bytes, it may also be no more than so many times the size of the file."""

_VARIABLE = "RBMJAX_MAX_GIGABYTES"


def allowance(stored: int) -> int:
    """The bytes to which a file of `stored` bytes may expand. It may always be its own size."""
    if text := os.environ.get(_VARIABLE):
        try:
            return max(stored, int(float(text) * 1e9))
        except (ValueError, OverflowError) as error:
            raise InputError(f"{_VARIABLE} must be a number, not {text!r}") from error
    return max(stored, min(MOST_BYTES, max(ALWAYS_ALLOWED, MOST_EXPANSION * stored)))


def require_within(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"it would expand to more than {limit / 1e9:.3g} GB. If it is sound, "
            f"raise the limit with the environment variable {_VARIABLE}"
        )
