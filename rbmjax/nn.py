"""An RBM as a Flax NNX module, over the same pure functions. Importing this loads Flax."""

from dataclasses import replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.typing import ArrayLike

from rbmjax import model as pure
from rbmjax.core.errors import InputError, require_positive
from rbmjax.model.stability import MOST_FEEDBACK, can_diverge, feedback
from rbmjax.model.states import check_states
from rbmjax.model.units import BINARY
from rbmjax.model.units.pytree import own_parameters, with_parameters
from rbmjax.modes.rows import guiding_rows
from rbmjax.training import Estimator, likelihood_loss, pcd

try:
    from flax import nnx
except (ImportError, AttributeError) as error:  # Flax uses private parts of JAX.
    raise ImportError(
        f"rbmjax.nn needs Flax, which cannot be imported with jax {jax.__version__}: {error}. "
        "Upgrade flax, or install an earlier jax. The rest of rbmjax works without Flax"
    ) from error

__all__ = ["RBM", "EstimatorState"]

_NOISE_ROWS = 1000


class EstimatorState(nnx.Variable):
    """Chains and whatever else an estimator keeps. No optimiser should see it."""


class RBM(nnx.Module):
    """A layer whose `loss` trains it by maximum likelihood, together with whatever feeds it.

    Args:
        num_visible: Sites.
        num_hidden: Hidden units.
        units: Of the sites: `Binary()`, `Potts(q)` or `GaussianSites()`, whose log-precisions
            are trained in `unit_parameters`.
        hidden_units: Their kind, as `init_model` takes it. Its parameters are trained too, and
            `unit_parameters` holds the logarithms of its curvatures.
        estimator: Of the model term: any of `rbmjax.training`. `pcd()` by default.
        data: Typical rows, which set the first biases and guide the estimator. Noise by default.
        rngs: The parameters come from its stream `params`, and the chains from a fork of `chains`.

    >>> layer = RBM(6, 3, rngs=nnx.Rngs(0))
    >>> gradient = nnx.grad(lambda layer: layer.loss(jnp.ones((5, 6))))(layer)
    >>> layer(jnp.ones(6)).shape, gradient["weights"].shape
    ((3,), (6, 3))
    """

    def __init__(
        self,
        num_visible: int,
        num_hidden: int,
        *,
        units: pure.Units = BINARY,
        hidden_units: pure.HiddenUnits = BINARY,
        estimator: Estimator | None = None,
        data: ArrayLike | None = None,
        rngs: nnx.Rngs,
    ) -> None:
        require_positive(num_visible=num_visible, num_hidden=num_hidden)
        self.units = nnx.static(units.having(**dict.fromkeys(units.parameter_names)))
        self.estimator = nnx.static(estimator or pcd())
        self.rngs = rngs.chains.fork()
        site = num_visible, *units.site_shape
        self.weights = nnx.Param(jnp.zeros((*site, num_hidden)))
        self.visible_bias = nnx.Param(jnp.zeros(site))
        self.hidden_bias = nnx.Param(jnp.zeros(num_hidden))
        kind, own = hidden_units.grown(num_hidden), hidden_units.parameter_names
        self.hidden_units = nnx.static(kind.having(**dict.fromkeys(own)))
        sizes = dict.fromkeys(own, num_hidden) | dict.fromkeys(units.parameter_names, num_visible)
        self.unit_parameters = nnx.Dict({x: nnx.Param(jnp.zeros(n)) for x, n in sizes.items()})
        if data is None:
            data = pure.random_visible(self.rngs(), self.model, _NOISE_ROWS)
        check_states(self.model, rows := np.asarray(data))
        self.load(
            pure.init_model(rngs.params(), rows, num_hidden, units=units, hidden_units=hidden_units)
        )
        self.state = EstimatorState(())
        self.restart(rows)

    @property
    def model(self) -> pure.RBM:
        """The parameters, for every other function of rbmjax.

        If both layers are unbounded, the weights are scaled down as far as normalisability needs.
        """
        own = {name: self.unit_parameters[name][...] for name in own_parameters(*self._kinds)}
        own |= {name: jnp.exp(own[name]) for name in self._logarithms}
        arrays = self.weights[...], self.visible_bias[...], self.hidden_bias[...]
        model = pure.RBM(*arrays, *with_parameters(*self._kinds, list(own.values())))
        if not can_diverge(model):
            return model
        excess = jnp.maximum(feedback(model) / MOST_FEEDBACK, 1)
        return replace(model, weights=model.weights * lax.rsqrt(excess))

    @property
    def _kinds(self) -> tuple[pure.Units, pure.HiddenUnits]:
        return self.units, self.hidden_units

    @property
    def _logarithms(self) -> tuple[str, ...]:
        return *self.hidden_units.curvature_names, *self.units.parameter_names

    def load(self, model: pure.RBM) -> None:
        """Take over the parameters of a model of this shape. Then `restart` the chains."""
        model = pure.as_dense(model)
        if model.weights.shape != self.weights.shape:
            raise InputError(f"the weights are {self.weights.shape}, not {model.weights.shape}")
        if (kind := model.hidden_units.name) != self.hidden_units.name:
            raise InputError(f"the hidden units are {self.hidden_units.name}, not {kind}")
        if model.units.is_real != self.units.is_real:
            raise InputError("of the model and this layer, only one has Gaussian sites")
        for name in ("weights", "visible_bias", "hidden_bias"):
            getattr(self, name).set_value(jnp.asarray(getattr(model, name)))
        if model.units.is_real:
            self.units = nnx.static(model.units.having(precision=None))
        for name, value in own_parameters(model.units, model.hidden_units).items():
            stored = jnp.log(value) if name in self._logarithms else jnp.asarray(value)
            self.unit_parameters[name].set_value(stored)

    def __call__(self, visible: ArrayLike) -> Array:
        """The means of the hidden units."""
        return pure.hidden_mean(self.model, jnp.asarray(visible))

    def free_energy(self, visible: ArrayLike) -> Array:
        return pure.free_energy(self.model, jnp.asarray(visible))

    def loss(self, batch: ArrayLike, pace: Array | float = 1.0) -> Array:
        """`likelihood_loss` of the batch, after one step of the estimator.

        `pace` is the learning rate over the full one. When `ptt` loses the model it sets the
        parameters back, and the gradient is that of the earlier ones.
        """
        model, batch = self.model, jnp.asarray(batch)
        rows = lax.stop_gradient(batch).reshape(-1, batch.shape[-1])
        rows = self.units.as_state(rows if self.units.is_real else jnp.rint(rows))
        state, term = self.estimator.step(
            self.rngs(), lax.stop_gradient(model), self.state.get_value(), rows, jnp.asarray(pace)
        )
        self.state.set_value(state)
        if term.model is not None:
            self.load(term.model)
            model = jax.tree.map(lambda x, to: to + (x - lax.stop_gradient(x)), model, term.model)
        return likelihood_loss(model, batch, term.statistics)

    def restart(self, data: ArrayLike) -> None:
        """Set the estimator up afresh, on rows that are typical now. Call it outside `jit`."""
        self._keep(self.estimator.init(self.rngs(), self.model, self._rows(data)))

    def revise(self, data: ArrayLike) -> None:
        """Let the estimator find or weigh modes. Call it every 100 steps, outside `jit`."""
        if (revise := self.estimator.revise) is not None:
            self._keep(revise(self.rngs(), self.model, self.state.get_value(), self._rows(data)))

    def _rows(self, data: ArrayLike) -> np.ndarray:
        return self.units.on_host(np.asarray(guiding_rows(self.model, np.asarray(data))))

    def _keep(self, state: Any) -> None:
        self.state.set_value(jax.tree.map(jnp.asarray, state))
