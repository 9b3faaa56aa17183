"""The models of experiments/other_models, trained in full. They run only if this file is named."""

import pytest
from sklearn.datasets import load_digits

from experiments.other_models import autoencoder, energies


@pytest.mark.parametrize("build", [energies.deep_boltzmann_machine, energies.convolutional_energy])
def test_other_energies_learn_the_weights_of_their_clusters(key, build):
    problem, images = build(key), energies.make_images(2000, 0)
    found = energies.check(problem, *energies.train(problem, images, key, 3000), images)
    assert found["log_likelihood"] > found["of_the_truth"] - 0.15
    assert abs(found["light_mass"] - found["in_the_data"]) < 0.05
    assert found["gradient_error"] < 0.07  # Its noise is about 0.02.


def test_an_autoencoder_and_its_prior_learn_together():
    """So short a code is nearly independent, which leaves the prior little to gain."""
    digits = load_digits().data > 7
    bounds = autoencoder.bounds(autoencoder.train(digits, 10, 6, 4000, seed=0), digits)
    assert bounds["rbm"] > bounds["independent"] > -20.5  # Without a code it is −25.1.
