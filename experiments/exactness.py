"""Kernels, the potential, averages and the gradient against exact sums on a tiny model.

A p-value should look uniform between 0 and 1. A z is the deviation in standard errors, so its root
mean square should be near 1.
"""

import jax
import jax.numpy as jnp
import numpy as np
from scipy import special, stats

from experiments.harness import record
from rbmjax import RBM, SurveyConfig, analysis, tether, training
from rbmjax.model import exact, random_visible, statistics
from rbmjax.sampling import gibbs, run, tethered

NUM_VISIBLE, NUM_HIDDEN, NUM_CHAINS, NUM_SEEDS = 10, 4, 50_000, 5


def chi_square(samples: np.ndarray, probability: np.ndarray) -> float:
    codes = np.asarray(samples) @ 2 ** np.arange(NUM_VISIBLE)
    observed, expected = np.bincount(codes, minlength=len(probability)), probability * len(codes)
    rare = expected < 10
    pooled = (np.append(x[~rare], x[rare].sum()) for x in (observed, expected))
    return round(stats.chisquare(*pooled).pvalue, 3)


def flat(tree: object) -> np.ndarray:
    return np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(tree)])


def training_term(key: jax.Array, model: RBM, num_dims: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the error of the model term that training uses, from 16 independent runs."""
    estimator = training.tethered(1500, num_dims=num_dims)
    rows = np.asarray(exact.sample(key, model, 5000))

    def update(state: object, key: jax.Array) -> tuple[object, object]:
        state, term = estimator.step(key, model, state, rows, jnp.array(0.0))
        return state, term.statistics

    @jax.jit
    def mean_term(state: object, key: jax.Array) -> object:
        terms = jax.lax.scan(update, state, jax.random.split(key, 150))[1]
        return jax.tree.map(lambda x: x[50:].mean(0), terms)

    start = estimator.init(key, model, rows)
    means = np.array([flat(mean_term(start, key)) for key in jax.random.split(key, 16)], float)
    return means.mean(0), stats.sem(means)


def measure(seed: int, num_dims: int) -> dict[str, object]:
    keys = iter(jax.random.split(jax.random.key(seed), 10))
    weights = jax.random.normal(next(keys), (NUM_VISIBLE, NUM_HIDDEN))
    noise = 0.5 * jax.random.normal(next(keys), (NUM_VISIBLE,))
    model = RBM(weights, noise - weights.sum(1) / 2, -weights.sum(0) / 2)
    states = exact.visible_states(model)
    log_p = special.log_softmax(np.asarray(exact.log_likelihood(model, states), float))
    config = SurveyConfig(stiffness=100.0, spacing=0.05, num_replicas=16, num_sweeps=100)
    profile = analysis.profile(next(keys), model, num_dims=num_dims, config=config)

    order = tether.order_parameters(profile.directions, states)
    joint = log_p - (profile.stiffness * (profile.centers[:, None] - order) ** 2).sum(-1) / 2
    log_profile = special.log_softmax(special.logsumexp(joint, axis=1))
    window = log_profile.argmax()
    held = tether.Tether(profile.directions, profile.centers[window], profile.stiffness)
    start = gibbs.init(random_visible(next(keys), model, NUM_CHAINS))
    free = run(next(keys), gibbs.step, model, start, num_sweeps=100)[0].visible
    tied = run(next(keys), tethered.step, model, start, held, num_sweeps=100)[0].visible

    def observable(v: jax.Array) -> tuple[jax.Array, object]:
        return (2 * v - 1).sum() ** jnp.arange(1, 5), statistics(model, v[None])

    (moments, term), (moments_error, term_error), _ = analysis.average(
        next(keys), model, profile, observable
    )
    true_moments = np.exp(log_p) @ (2.0 * states - 1).sum(1, keepdims=True) ** np.arange(1, 5)
    true_term = flat(exact.model_statistics(model))
    trained, trained_error = training_term(next(keys), model, num_dims)
    return {
        "p": [chi_square(free, np.exp(log_p)), chi_square(tied, special.softmax(joint[window]))],
        "potential": (profile.log_probability - log_profile) / profile.potential_error,
        "moments": (moments - true_moments) / moments_error,
        "gradient": (flat(term) - true_term) / flat(term_error),
        "training_gradient": (trained - true_term) / trained_error,
        "errors": [flat(term_error).max(), trained_error.max()],
    }


def main() -> None:
    for num_dims in (1, 2):
        results = [measure(seed, num_dims) for seed in range(NUM_SEEDS)]
        p_values = np.array([result["p"] for result in results]).T
        record("exactness", dims=num_dims, gibbs_p=p_values[0], tethered_p=p_values[1])
        for name in ("potential", "moments", "gradient", "training_gradient"):
            z = np.concatenate([result[name] for result in results], dtype=float)
            rms, within = np.sqrt(np.mean(z**2)), np.mean(abs(z) < 2)
            record(
                "exactness", dims=num_dims, of=name, rms_z=rms.round(2), within_2=within.round(2)
            )
        errors = np.max([result["errors"] for result in results], 0)
        record("exactness", dims=num_dims, largest_gradient_errors=errors.round(4))


if __name__ == "__main__":
    main()
