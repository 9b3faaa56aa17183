"""Mutants such as K27W and K27R:A31S, in the numbering of a reference sequence."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rbmjax.core.errors import InputError

_CHANGE = re.compile(r"([A-Z])(\d{1,15})([A-Z*=-])")
_BETWEEN = re.compile(r"[\s:;,/+]+")
_UNCHANGED = "WT", "_WT", "WILDTYPE", "WILD-TYPE", "WILD_TYPE"


class Reference(NamedTuple):
    """A sequence, as a model sees it."""

    state: np.ndarray  # (sites,)
    alphabet: str
    letters: dict[int, str]  # Of all its residues, by their numbers.
    places: dict[int, int]  # The site of each residue that has one.

    def singles(self) -> list[str]:
        """Every other letter at every residue that has a site."""
        own = [(self.letters[number], number) for number in self.places]
        return [f"{x}{n}{y}" for x, n in own for y in self.alphabet[1:] if y != self.spelt(x)]

    def mutate(self, mutant: str) -> np.ndarray | str:
        """The state of a mutant, or else why the model cannot score it."""
        if (changes := changes_of(mutant)) is None:
            return "not a list of substitutions"
        if len({number for _, number, _ in changes}) < len(changes):
            return "a residue is changed twice"
        state = self.state.copy()
        for old, number, new in changes:
            if number not in self.places:
                return f"{old}{number} is outside the model's columns"
            if (letter := self.spelt(old if new == "=" else new)) not in self.alphabet:
                return f"the model has no letter {new}"
            state[self.places[number]] = self.alphabet.index(letter)
        return state

    def check(self, mutants: Sequence[str]) -> None:
        """Refuse mutants of another sequence, or in another numbering."""
        named = {(old, n) for mutant in mutants for old, n, _ in changes_of(mutant) or []}

        def misfits(shift: int) -> list[tuple[str, int]]:
            found = ((old, n, self.letters.get(n + shift, old)) for old, n in named)
            return sorted((old, n) for old, n, own in found if self.spelt(own) != self.spelt(old))

        if not (wrong := misfits(0)):
            return
        (old, number), lowest = wrong[0], min(n for _, n in named)
        shifts = (first - lowest for first in self.letters)
        fitting = [
            x for x in shifts if all(n + x in self.letters for _, n in named) and not misfits(x)
        ]
        advice = "pass their sequence as --sequence, with its range in its name, as in query/24-286"
        if len(fitting) == 1:
            advice = f"all would fit with {fitting[0]:+} added to their numbers. Or {advice}"
        raise InputError(
            f"the mutants have {old} at {number}, where the reference has "
            f"{self.letters[number]}: {advice}"
        )

    def spelt(self, letter: str) -> str:
        """Among bases, T and U stand for each other."""
        twin = {"T": "U", "U": "T"}.get(letter, letter) if len(self.alphabet) == 5 else letter
        return letter if letter in self.alphabet else twin


def changes_of(mutant: str) -> list[tuple[str, int, str]] | None:
    """None if the text is no mutant.

    >>> changes_of("K27R:a31s"), changes_of("WT"), changes_of("K27del")
    ([('K', 27, 'R'), ('A', 31, 'S')], [], None)
    """
    if (text := mutant.strip().upper()) in _UNCHANGED:
        return []
    found = [_CHANGE.fullmatch(part) for part in _BETWEEN.split(text)]
    return [(x[1], int(x[2]), x[3]) for x in found if x] if all(found) else None
