"""The course of an annealing: find the modes, tune the start, run, and check."""

import math
from dataclasses import replace

import jax
import numpy as np
from jax import Array
from scipy.special import softmax

from rbmjax.analysis.equilibrium.annealing.balance import Balance, find_balance
from rbmjax.analysis.equilibrium.annealing.config import BUDGET, AnnealingConfig
from rbmjax.analysis.equilibrium.annealing.passes import Ends, Plan, climb, descend
from rbmjax.analysis.equilibrium.annealing.result import (
    FEWEST_SAMPLES,
    LARGEST_GAP,
    MOST_UNREACHED,
    Annealed,
    assess,
)
from rbmjax.analysis.equilibrium.annealing.route import Route, Trace
from rbmjax.core.blocks import BLOCK_SIZE, join
from rbmjax.core.errors import InputError
from rbmjax.core.estimate import effective_samples, log_mean
from rbmjax.core.memory import require_memory
from rbmjax.core.weights import resample
from rbmjax.model import RBM
from rbmjax.modes.products import add_modes, sketch_states
from rbmjax.modes.rows import guiding_rows
from rbmjax.modes.search import find_modes

_PILOT_STEPS, _SCREENING_STEPS = 100, 30
_MOST_PILOTS, _MOST_LESSONS = 8, 6
_PILOT_SHARE = 0.25  # Of the budget.
_LONG = 400  # Steps, from which a quarter of a block runs at a time.
_FEWEST_CHAINS = 1024  # That longer steps must leave room for.
_GOOD_VARIANCE = 1.0  # Of the log-weights. Below it, more chains beat more steps.
_SMALL_VARIANCE = 0.5  # Below it, a better route or mixture is not worth looking for.
_CLEARLY, _CLEAR_LEAD = 0.7, 0.5  # A ratio of variances, and nats.
_MOST_SEARCHES = 8


def anneal(
    key: Array, model: RBM, data: np.ndarray | None = None, config: AnnealingConfig | None = None
) -> Annealed:
    """Annealed importance sampling, forward and in reverse. `data` help to find the modes.

    Short pilot runs weigh the mixture's components, add any that it lacks, and choose the route.

    >>> import jax.numpy as jnp
    >>> model = RBM(jnp.ones((120, 8)) / 2, -2 * jnp.ones(120), -30 * jnp.ones(8))  # two modes
    >>> result = anneal(jax.random.key(0), model)
    >>> print(f"{result.log_z:.1f}", result.verdict)
    15.9 reliable
    """
    config = config or AnnealingConfig()
    size = config.block_size
    require_memory(
        40 * size * (model.visible_bias.size + model.num_hidden),
        f"a block of {size:,} chains",
        "lower the block size",
        InputError,
    )
    run = _Annealing(key, model, guiding_rows(model, data), config)
    num_steps = run.tune()
    result = run.measure(num_steps)
    # Even weights can hide a path that is too quick, which only the checks in reverse reveal.
    while _is_biased(result) and run.can_afford(3 * num_steps):
        result = run.measure(num_steps := 3 * result.num_steps)
    return replace(result, advice=_advise(result, config))


class _Annealing:
    """The plan as it stands, and the sweeps that are left."""

    def __init__(
        self, key: Array, model: RBM, rows: np.ndarray | None, config: AnnealingConfig
    ) -> None:
        self._key, self._num_keys, self._model, self._config = key, 0, model, config
        self._budget, self._round = config.effort * BUDGET, max(config.block_size, BLOCK_SIZE)
        searches = min(math.ceil(2 * math.sqrt(config.effort)), _MOST_SEARCHES)
        self._modes = np.concatenate(
            [find_modes(self._next(), model, rows) for _ in range(searches)]
        )
        count = config.num_components  # A quarter are kept for modes that the first sketch misses.
        self._sketches = sketch_states(self._next(), model, self._modes, count - count // 4, count)
        self._plan = Plan(self._sketches[0], Route.straight(model))

    def tune(self) -> int:
        """Run the pilots, and return the number of steps for the main run."""
        steps = min(self._config.num_steps or _PILOT_STEPS, _PILOT_STEPS)
        reserve = (1 - _PILOT_SHARE) * self._budget
        tried: list[tuple[Plan, Ends, Balance]] = []
        for sketch in self._sketches:
            self._plan = Plan(sketch, Route.straight(self._model))
            ends, balance = self._pilot(steps)
            if not tried or _is_clearly_better(balance, tried[-1][2]):
                tried.append((self._plan, ends, balance))
            if balance.remaining < _SMALL_VARIANCE:
                break
        self._plan, ends, balance = tried[-1]
        if self._screen(log_mean(ends.log_weights)[0]) or balance.remaining > _GOOD_VARIANCE:
            balance = self._pilot(steps)[1]
        for _ in range(_MOST_PILOTS):
            if balance.explained < 0.3 + balance.remaining / 2 or self._budget < reserve:
                break
            balance = self._pilot(steps)[1]
        return self._config.num_steps or self._steps_for(balance, steps)

    def measure(self, num_steps: int) -> Annealed:
        """The main run. The plan goes on learning, from earlier chains only, which adds no bias."""
        rounds: list[Ends] = []
        while not rounds or self._wants_more(rounds, num_steps):
            count = min(self._round, self._chains_left(num_steps)) if rounds else self._round
            ends, trace = self._climb(num_steps, count)
            rounds.append(ends)
            if len(rounds) <= _MOST_LESSONS and self._wants_more(rounds, num_steps):
                balance = self._learn(ends, trace, 1 / (1 + len(rounds) / 3))
                longer = self._steps_for(balance, num_steps)
                if len(rounds) == 1 and longer > 2 * num_steps and self.can_afford(longer):
                    rounds, num_steps = [], longer
        return self._check(join(rounds), num_steps)

    def can_afford(self, num_steps: int) -> bool:
        return self._config.num_steps is None and num_steps <= self._most_steps()

    def _next(self) -> Array:
        self._num_keys += 1
        return jax.random.fold_in(self._key, self._num_keys)

    def _size(self, num_steps: int) -> int:
        """Long paths leave the budget few chains, which whole blocks would divide too coarsely."""
        size = self._config.block_size
        return size if num_steps < _LONG else max(size // 4, min(size, BLOCK_SIZE // 4))

    def _num_reverse(self, num_steps: int) -> int:
        return max(self._size(num_steps), BLOCK_SIZE // 2)

    def _chains_left(self, num_steps: int) -> int:
        size = self._size(num_steps)
        return size * round((self._budget / num_steps - self._num_reverse(num_steps)) / size)

    def _most_steps(self) -> int:
        return int(self._budget / (_FEWEST_CHAINS + self._num_reverse(_LONG)))

    def _steps_for(self, balance: Balance, num_steps: int) -> int:
        wanted = num_steps * balance.remaining / _GOOD_VARIANCE
        return int(max(num_steps, min(wanted, self._most_steps())))

    def _wants_more(self, rounds: list[Ends], num_steps: int) -> bool:
        samples = effective_samples(np.concatenate([x.log_weights for x in rounds]))
        noise = 0.5 / np.sqrt(samples)  # The standard error of a mass of one half.
        return self._chains_left(num_steps) > 0 and noise > self._config.target_error

    def _climb(self, num_steps: int, count: int) -> tuple[Ends, Trace]:
        self._budget -= count * num_steps
        size = self._size(num_steps)
        return climb(self._next(), self._model, self._plan, num_steps, count, size)

    def _descend(self, num_steps: int, states: np.ndarray) -> np.ndarray:
        self._budget -= len(states) * num_steps
        size = self._size(num_steps)
        return descend(self._next(), self._model, self._plan, num_steps, states, size)

    def _pilot(self, num_steps: int) -> tuple[Ends, Balance]:
        ends, trace = self._climb(num_steps, self._round)
        return ends, self._learn(ends, trace, 1)

    def _learn(self, ends: Ends, trace: Trace, gain: float) -> Balance:
        mixture, route = self._plan
        balance = find_balance(self._model, mixture, ends)
        if balance.remaining > _SMALL_VARIANCE:
            route = route.learn(trace, gain)
        self._plan = Plan(balance.apply(mixture, gain), route)
        return balance

    def _screen(self, log_z: float) -> bool:
        """Sort the modes' states, those least reached first. True if some then got components."""
        shortfall = self._descend(_SCREENING_STEPS, self._modes) - log_z
        self._modes = self._modes[np.argsort(-shortfall)]
        count = min(np.sum(shortfall > np.log(self._round)), len(shortfall) // 16)
        mixture, room = self._plan.mixture, self._config.num_components // 4
        if count == 0 or room == 0 or len(mixture.group) > 1:
            return False
        mixture = add_modes(self._next(), self._model, mixture, self._modes[:count], room)
        self._plan = self._plan._replace(mixture=mixture)
        self._modes = self._modes[np.argsort(-self._descend(_SCREENING_STEPS, self._modes))]
        return True

    def _check(self, ends: Ends, num_steps: int) -> Annealed:
        half = self._num_reverse(num_steps) // 2
        own = ends.visible[resample(self._next(), softmax(ends.log_weights), half)]
        found = self._descend(num_steps, np.concatenate([own, self._modes[:half]]))
        return assess(
            ends.visible, ends.log_weights, num_steps, found[:half], found[half:], len(self._modes)
        )


def _is_clearly_better(new: Balance, old: Balance) -> bool:
    """Pilots are noisy. And a sketch that misses modes can have even weights, but low ones."""
    lead = new.typical - old.typical
    return lead > 0 if abs(lead) > _CLEAR_LEAD else new.remaining < _CLEARLY * old.remaining


def _is_biased(result: Annealed) -> bool:
    return result.checks.reverse_gap > LARGEST_GAP or result.checks.unreached > MOST_UNREACHED


def _advise(result: Annealed, config: AnnealingConfig) -> str:
    """The one option that is most likely to mend a failed check."""
    samples, default = result.checks.effective_samples, AnnealingConfig()
    if result.checks.unreached > MOST_UNREACHED and config.num_components < default.num_components:
        return f"--components {default.num_components}"
    if config.num_steps and (_is_biased(result) or samples < len(result.visible) / 10):
        return f"--steps {max(4 * config.num_steps, _PILOT_STEPS)}"
    if 0.25 / config.target_error**2 <= samples < FEWEST_SAMPLES:
        return f"--target-error {default.target_error}"
    return f"--effort {max(4 * config.effort, default.effort):g}"
