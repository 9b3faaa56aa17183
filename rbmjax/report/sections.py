"""The sections of a run's report."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np

from rbmjax import tether
from rbmjax.analysis import Scorer, ScoreTable, Spectrum, UnitReading
from rbmjax.analysis.equilibrium.plain_annealing import is_long
from rbmjax.analysis.quality.genetics import GENETIC_SCORES
from rbmjax.analysis.quality.privacy import NO_GUARANTEE
from rbmjax.analysis.structure.couplings import couplings
from rbmjax.data import Sites
from rbmjax.model import RBM
from rbmjax.report import contacts, dynamics, images, likeness, plots, spectra, units
from rbmjax.report.page import Section
from rbmjax.tether import Profile
from rbmjax.training import Regime

Sets = Mapping[str, np.ndarray]

_MEANINGS = {
    "common_alleles": "squared error of common frequencies",
    "rare_alleles": "squared error of rare frequencies",
    "lost_alleles": "share of the rare alleles that are lost",
    "linkage_decay": "squared error of the curve of r²",
    "accuracy_real": "adversarial accuracy of the training rows",
    "accuracy_generated": "adversarial accuracy of the other set",
    "privacy_loss": "privacy loss: their mean against held-out rows, less that",
    "copies": "share of copies",
    "near_copies": "share of near copies",
}


def of_images(
    model: RBM, data: np.ndarray, sets: Sets, image_shape: tuple[int, int] | None
) -> Iterator[Section]:
    if image_shape is None:
        return
    shuffled = np.random.default_rng(0).permutation(data)
    yield Section(
        "Images",
        "Training rows and samples, taken at random.",
        images.plot_images({"data": shuffled, **sets}, image_shape),
    )
    yield Section(
        "Filters",
        "The weights of the strongest hidden units, each on its own scale. Red is positive.",
        images.plot_filters(model, image_shape),
    )


def of_units(reading: UnitReading) -> Iterator[Section]:
    if reading.model.units.site_shape:
        weights = "A letter above the axis raises the unit's input, and one below lowers it."
    elif reading.model.units.is_real:
        weights = "A high value at a red site raises the unit's input, and at a blue one lowers it."
    else:
        weights = "A red site raises the unit's input when it is 1, and a blue one lowers it."
    yield Section(
        "Hidden units",
        "The most important ones. A unit's worth is the log-likelihood per row that would be lost "
        f"without it. {weights} The histogram is that of the input over the training rows, and the "
        "line is the unit's mean value at each input.",
        units.plot_units(reading),
    )


def of_sequences(model: RBM, sites: Sites | None = None) -> Iterator[Section]:
    if not model.units.site_shape or is_long(model):
        return
    found = couplings(model, max_gigabytes=1e-9)
    yield Section(
        "Contacts",
        "Pairs of sites with strong effective couplings. In a protein, they tend to touch.",
        contacts.plot_contacts(found, found.separation, sites=sites),
    )


def of_equilibrium(
    model: RBM, data: np.ndarray, sets: Sets, profile: Profile | None, labels: np.ndarray | None
) -> Iterator[Section]:
    plane = _plane(model, profile, data)

    def project(visible: np.ndarray, directions: np.ndarray = plane) -> np.ndarray:
        return tether.order_parameters(directions, model.units.embed(visible))

    yield Section(
        "Data and samples",
        "Each dot is a row. The axes m₁ and m₂ are order parameters: the row's position along the "
        "two directions in which the data vary most, or those that the run was given. Samples "
        "should fill every cluster of the data, each with its share.",
        plots.plot_plane(project(data), {title: project(x) for title, x in sets.items()}, labels),
    )
    if profile is None:
        return
    yield Section(
        "The profile",
        "The curve p(m̂) is the probability that the model gives to each value m̂ of an order "
        "parameter. Its band is two standard errors, and the histogram is that of the data.",
        plots.plot_profile(profile, project(data, profile.directions), labels),
    )
    yield Section(
        "The potential",
        "The same law as a landscape, αΩ = −ln p(m̂), whose wells are the model's clusters. One nat "
        "is a factor of e in probability, and plain chains seldom climb more than about ten.",
        plots.plot_potential(profile),
    )


def of_scores(
    scorer: Scorer, table: ScoreTable, samples: np.ndarray, has_places: bool, remark: str | None
) -> Iterator[Section]:
    real = "held-out rows" if "privacy_loss" in table.scores else "other training rows"

    def tabulate(names: Collection[str]) -> list[list[str]]:
        rows = [
            [_MEANINGS[x], *table.as_text(x)] for x in _MEANINGS if x in names and x in table.scores
        ]
        return [["", "samples", real], *rows]

    if scorer.genetics is not None:
        sets = {"samples": samples[: scorer.num_samples], real: scorer.others}
        yield Section(
            "Frequencies and linkage",
            f"Sets of {scorer.num_samples:,} rows against as many training rows. The samples "
            f"should be as close to those as the {real} are. An allele is the value of a site, "
            "and is rare below 5%. r² is the squared correlation of two common sites.",
            likeness.plot_genetics(
                scorer.genetics, scorer.real, sets, "bases" if has_places else "columns"
            ),
            tabulate(GENETIC_SCORES),
        )
    if scorer.copies is not None:
        yield Section(
            "Copies",
            "Samples should be no nearer to the training rows than real rows are. An adversarial "
            "accuracy is the share of a set whose nearest neighbour is in that same set: 0.5 is "
            "best, and less is too near the other. "
            f"{f'Here, {remark}. ' if remark else ''}{NO_GUARANTEE}",
            likeness.plot_copies(scorer.copies, samples, real),
            tabulate(_MEANINGS.keys() - GENETIC_SCORES),
        )


def of_training(
    spectrum: Spectrum | None, metrics: Sets, regime: Regime | None
) -> Iterator[Section]:
    if spectrum is not None:
        yield Section(
            "The spectrum along training",
            "The singular values of the weights measure their strongest patterns. Each that leaves "
            "the bulk, where noise would put them, is a direction that the model has learnt. "
            "Its vector turns towards a principal component, and the data spread out along it.",
            spectra.plot_spectrum(spectrum),
        )
    if regime is not None:
        caption = str(regime)
        yield Section("The regime", caption[0].upper() + caption[1:], dynamics.plot_regime(metrics))
    if metrics:
        caption = (
            "Logged along the run. The gradient norm is the size of what an update sees to change."
        )
        curves = (metrics.get(f"{x}_log_likelihood", np.zeros(0)) for x in ("test", "validation"))
        if any(np.isfinite(curve).sum() > 1 for curve in curves):
            caption += " A held-out likelihood that falls is overfitting."
        yield Section("Training", caption, plots.plot_metrics(metrics))


def _plane(model: RBM, measured: Profile | None, data: np.ndarray) -> np.ndarray:
    """Two directions. A single tethered one is joined by the data's main one across it."""
    if measured is None:
        return tether.principal_directions(model.units.embed(data), 2)
    if len(measured.directions) > 1:
        return measured.directions[:2]
    first, embedded = measured.directions[0], np.asarray(model.units.embed(data))
    along = tether.order_parameters(first[None], embedded)[:, 0] / (first**2).sum()
    across = tether.principal_directions(embedded - np.multiply.outer(along, first), 1)
    return np.concatenate([first[None], across])
