"""The reference sequence of an alignment, in whose numbering mutants are named."""

import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.sites.identity import Sites
from rbmjax.data.sites.residues import places_of, residues_of
from rbmjax.model.mutants import Reference


def reference_of(sites: Sites, alphabet: str, state: np.ndarray | None = None) -> Reference:
    """The first record of an alignment. Letters outside the `alphabet` are gaps in its state."""
    assert sites.reference is not None and sites.positions is not None
    residues, counts = residues_of(sites.reference), [n for n, _ in places_of(sites.reference)]
    places = {number: site for site, number in enumerate(sites.positions.tolist()) if number}
    if not places:
        raise InputError("the reference has no residue in the model's columns")
    first, last = next(iter(places)), next(reversed(places))
    step = -1 if last < first else 1
    start = first - step * (counts[places[first]] - 1)
    letters = {start + step * count: letter for count, letter in enumerate(residues)}
    found = Reference(np.zeros(sites.count, np.uint8), alphabet, letters, places)
    for number, site in places.items():
        found.state[site] = max(alphabet.find(found.spelt(letters[number])), 0)
    return found if state is None else found._replace(state=state)
