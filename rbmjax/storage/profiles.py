"""Profiles as .npz: the results for any program, and all that rbmjax needs to go on from them."""

from typing import Any

import jax
import numpy as np

from rbmjax.core.errors import InputError
from rbmjax.data.sites import Sites
from rbmjax.sampling import tethered
from rbmjax.storage.arrays import read_arrays, save_arrays
from rbmjax.storage.atomic import PathName
from rbmjax.tether import Checks, Ensemble, Measurement, Profile, Windows

_RESULTS = "centers", "probability", "probability_error", "potential", "potential_error"
_OWN = "log_probability", "jackknife", "noise_share", "spill", "sharpness"
_PARTS: dict[str, Any] = {"check": Checks, "window": Windows, "measured": Measurement}


def save_profile(path: PathName, profile: Profile, sites: Sites | None = None) -> None:
    """Write the windows, p(m̂), the potential, their errors, the verdict and any `sites` as .npz."""
    arrays = {x: getattr(profile, x) for x in (*_RESULTS, "directions", "stiffness", "beta", *_OWN)}
    parts: tuple[Any, ...] = profile.checks, profile.ensemble.windows, profile.measurement
    for prefix, part in zip(_PARTS, parts, strict=True):
        arrays |= {f"{prefix}_{name}": x for name, x in part._asdict().items()}
    chains = profile.ensemble.chains
    if isinstance(chains, tethered.State | np.ndarray | jax.Array):
        is_rbm = isinstance(chains, tethered.State)
        arrays["chains" if is_rbm else "states"] = np.asarray(jax.tree.leaves(chains)[0])
    reliable, reasons = profile.verdict
    arrays |= {} if sites is None else sites.to_arrays()
    save_arrays(path, arrays | {"reliable": reliable, "reasons": np.array(reasons, str)})


def load_profile(path: PathName) -> Profile:
    """One that `save_profile` wrote, with its chains, so that it can be averaged and sampled."""
    of_parts = {prefix: [f"{prefix}_{x}" for x in kind._fields] for prefix, kind in _PARTS.items()}
    names = ["directions", *_OWN, *(name for own in of_parts.values() for name in own)]
    arrays = read_arrays(path, [*names, "chains", "states", "centers", "beta"], "a profile")
    if "centers" not in arrays:
        raise InputError(f"{path} has no array 'centers', so it is not a profile")
    if not (arrays.keys() >= set(names) and arrays.keys() & {"chains", "states"}):
        raise InputError(f"{path} has a profile's results but not its chains: read it with np.load")
    found: dict[str, Any] = {name: x if x.ndim else x.item() for name, x in arrays.items()}
    checks, windows, measured = (_PARTS[x](*map(found.get, own)) for x, own in of_parts.items())
    chains = tethered.State(found["chains"]) if "chains" in found else found["states"]
    ensemble = Ensemble(found["directions"], windows, chains)
    own = {name: found[name] for name in (*_OWN, "beta") if name in found}
    return Profile(**own, checks=checks, ensemble=ensemble, measurement=measured)
