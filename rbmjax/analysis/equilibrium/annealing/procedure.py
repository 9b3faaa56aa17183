"""The course of an annealing: find the modes, tune the start, run, and check."""

import math
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

import jax
import numpy as np
from jax import Array
from scipy.special import softmax

from rbmjax.analysis.equilibrium.annealing.allowance import Allowance, Timer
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
from rbmjax.model import RBM, as_dense, free_energy
from rbmjax.model.product_mixture import ProductMixture
from rbmjax.modes.products import add_modes, sketch_states
from rbmjax.modes.rows import guiding_rows
from rbmjax.modes.search import find_modes
from rbmjax.sampling.chains import relax

_PILOT_STEPS, _SCREENING_STEPS = 100, 30
_MOST_PILOTS, _MOST_LESSONS = 8, 6
_PILOT_SHARE = 0.25  # Of the budget.
_LONG = 400  # Steps, from which a quarter of a block runs at a time.
_FEWEST_CHAINS = 1024  # That longer steps must leave room for.
_GOOD_VARIANCE = 1.0  # Of the log-weights. Below it, more chains beat more steps.
_SMALL_VARIANCE = 0.5  # Below it, a better route or mixture is not worth looking for.
_FAIR_VARIANCE = 1.5  # Below it, the route has little left to learn.
_HURRIED = 20.0  # Seconds, of which trying and compiling products would take half.
_BEARABLE_VARIANCE = 6.0  # Of a plain mixture, which is then kept without trying them.
_GOOD_YIELD = 0.75  # Effective samples for each chain. A lesson from such chains can only do harm.
_EVEN_VARIANCE, _FEWEST_STEPS = 0.15, 36  # Below the former, the steps are cut.
_CLEARLY, _CLEAR_LEAD = 0.7, 0.5  # A ratio of variances, and nats.
_HOPELESS = 1.5  # Nats by which a pilot lags, which more steps would not make up for.
_COST_OF_PART = 3  # In hidden units.
_MOST_SEARCHES = 8
_OVERTIME, _WITHIN_REACH = 3, 6  # Times the effort, and the gain in samples that it may bring.
_PATIENCE = 4  # Gibbs sweeps for a suspect state, for each step of the path.


class Annealing:
    """The plan as it stands, the chains so far, and the sweeps that are left.

    `tune` comes first and `conclude` last. In between, one may `look` at the model and `move_to`
    another that is near it, which spares the search and the pilots of a new annealing. With a
    `timer`, the work ends when that runs out.
    """

    def __init__(
        self,
        key: Array,
        model: RBM,
        data: np.ndarray | None,
        config: AnnealingConfig,
        timer: Timer | None = None,
    ) -> None:
        require_memory(
            40 * config.block_size * (model.visible_bias.size + model.num_hidden),
            f"a block of {config.block_size:,} chains",
            "lower the block size",
            InputError,
        )
        model, rows = as_dense(model), guiding_rows(model, data)
        self._key, self._num_keys, self._model, self._config = key, 0, model, config
        self._left = Allowance(config.effort * BUDGET, timer)
        self._round = max(config.block_size, BLOCK_SIZE)
        searches = min(math.ceil(2 * math.sqrt(config.effort)), _MOST_SEARCHES)
        self._modes = np.concatenate(
            [find_modes(self._next(), model, rows) for _ in range(searches)]
        )
        count = config.num_components  # A quarter are kept for modes that the first sketch misses.
        self._sketch = partial(sketch_states, self._next(), model, self._modes, count - count // 4)
        self._plan: Plan  # From the first pilot on.
        self._num_steps = min(config.num_steps or _PILOT_STEPS, _PILOT_STEPS)
        self._rounds: list[Ends] = []
        self._share = 1.0  # Of the sweeps that are left, for the run at hand.
        self._is_sorted = False  # The modes, for this model.
        self._is_learnt = False  # The plan, as far as the last lesson tells.

    def tune(self, share: float = 1.0) -> None:
        """Run the pilots, and choose the steps for a run with this `share` of what they leave."""
        steps, self._share = self._num_steps, share
        reserve = (1 - _PILOT_SHARE) * self._left.sweeps
        ends, balance = self._choose_sketch(steps)
        if self._screen(log_mean(ends.log_weights)[0]) or balance.remaining > _GOOD_VARIANCE:
            balance = self._pilot(steps)[1]
        for _ in range(_MOST_PILOTS):
            if balance.explained < 0.3 + balance.remaining / 2 or self._left.sweeps < reserve:
                break
            balance = self._pilot(steps)[1]
        self._num_steps = self._config.num_steps or self._steps_for(balance, steps)

    def look(self, share: float) -> Ends:
        """Forward chains, for at most a `share` of the sweeps that are left, and at least a round.

        The plan goes on learning, from earlier chains only, which adds no bias.
        """
        self._share, rounds = share, self._rounds
        aside = self._left.spent + self._closing(self._num_steps) * self._num_steps

        def spare() -> float:
            """A clock may revise the sweeps that are left."""
            return (1 - share) * (self._left.sweeps + self._left.spent - aside)

        while not rounds or self._wants_more(spare()):
            count = min(self._next_round(), self._chains_left(spare())) if rounds else self._round
            ends, trace = self._climb(self._num_steps, count)
            rounds.append(ends)
            is_poor = effective_samples(ends.log_weights) < _GOOD_YIELD * count
            if is_poor and len(rounds) <= _MOST_LESSONS and self._wants_more(spare()):
                balance = self._learn(ends, trace, 1 / (1 + len(rounds) / 3))
                longer = self._steps_for(balance, self._num_steps)
                if len(rounds) == 1 and longer > 2 * self._num_steps and self._can_afford(longer):
                    self._start_again(longer)
        return join(rounds)

    def move_to(self, model: RBM) -> None:
        """Go on with fresh chains on a nearby model. The last ones tell its components' weights."""
        model, last, (mixture, route) = as_dense(model), self._rounds[-1], self._plan
        old, new = (np.asarray(jax.jit(free_energy)(x, last.visible)) for x in (self._model, model))
        moved = last._replace(log_weights=last.log_weights + old - new)
        balance = find_balance(model, mixture, moved)
        self._model, self._plan = model, Plan(balance.apply(mixture), route)
        self._is_sorted = False
        self._start_again(self._num_steps)

    def can_look(self, count: int) -> bool:
        """Whether the sweeps that are left suffice for so many forward chains."""
        return self._chains_left() >= count

    def work_overtime(self) -> None:
        """Look, and allow a few times the effort if that would give the samples for a verdict."""
        if not self._is_sorted:
            self._sort_modes()
        samples, config = effective_samples(self.look(1).log_weights), self._config
        if FEWEST_SAMPLES / _WITHIN_REACH <= samples < FEWEST_SAMPLES:
            self._left.sweeps += _OVERTIME * config.effort * BUDGET
            just_enough = 0.5 / math.sqrt(1.2 * FEWEST_SAMPLES)
            self._config = replace(config, target_error=max(config.target_error, just_enough))

    def conclude(self) -> Annealed:
        """The main run, which keeps the chains of any look at this model, and its checks."""
        if not self._is_sorted:
            self._sort_modes()
        result = self._check(self.look(1))
        # Even weights can hide a path that is too quick, which only the checks in reverse reveal.
        while _is_biased(result) and self._can_afford(3 * self._num_steps):
            self._start_again(3 * self._num_steps)
            result = self._check(self.look(1))
        return replace(result, advice=_advise(result, self._config))

    def _choose_sketch(self, num_steps: int) -> tuple[Ends, Balance]:
        """Make the plan that of the best pilot. A cheap sketch may try again, with more steps."""
        if self._left.seconds < _HURRIED:
            self._plan = Plan(self._sketch(1)[0], Route.straight(self._model))
            ends, balance = self._pilot(num_steps)
            if balance.remaining * num_steps < _BEARABLE_VARIANCE * _PILOT_STEPS:
                return ends, balance
        best: tuple[Plan, Ends, Balance] | None = None
        for sketch in self._sketch(self._config.num_components):
            self._plan = Plan(sketch, Route.straight(self._model))
            ends, balance = self._pilot(num_steps)
            wins = best is None or _is_clearly_better(balance, best[2])
            if best and not wins and balance.typical > best[2].typical - _HOPELESS:
                saving = _cost(self._model, best[0].mixture) / _cost(self._model, sketch)
                affordable = _PILOT_SHARE * self._left.sweeps / self._round
                longer = int(min(saving * num_steps, affordable, _LONG - 1))
                if longer > 2 * num_steps and best[2].remaining > _GOOD_VARIANCE:
                    wins = _is_clearly_better(self._pilot(longer)[1], best[2])
            if best is None or wins:
                best = self._plan, ends, balance
            if balance.remaining < _SMALL_VARIANCE:
                break
        assert best is not None
        self._plan = best[0]
        return best[1:]

    def _start_again(self, num_steps: int) -> None:
        self._rounds.clear()
        self._num_steps = num_steps

    def _can_afford(self, num_steps: int) -> bool:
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

    def _closing(self, num_steps: int) -> float:
        """The cost of the checks, in forward chains. A clock also counts the suspects' sweeps."""
        return self._num_reverse(num_steps) * (1 + self._left.is_timed * _PATIENCE / 2)

    def _chains_left(self, spare: float = 0) -> int:
        steps, size = self._num_steps, self._size(self._num_steps)
        return size * round(((self._left.sweeps - spare) / steps - self._closing(steps)) / size)

    def _most_steps(self) -> int:
        return int(self._left.sweeps / (_FEWEST_CHAINS / self._share + self._closing(_LONG)))

    def _steps_for(self, balance: Balance, num_steps: int) -> int:
        if balance.remaining < _EVEN_VARIANCE and self._config.log_z_error is None:
            # The masses need many chains, however even their weights.
            fewer = num_steps * balance.remaining / _EVEN_VARIANCE
            return min(num_steps, int(max(fewer, _FEWEST_STEPS)))
        wanted = num_steps * balance.remaining / _GOOD_VARIANCE
        return int(max(num_steps, min(wanted, self._most_steps())))

    def _next_round(self) -> int:
        """Two blocks keep more cores busy, once the plan has little to learn from each."""
        is_even = self._rounds[-1].log_weights.var() < _SMALL_VARIANCE
        is_steady = is_even or self._is_learnt or len(self._rounds) > _MOST_LESSONS
        return self._round * (2 if is_steady and self._chains_wanted() > self._round else 1)

    def _wants_more(self, spare: float) -> bool:
        return self._chains_left(spare) > 0 and self._chains_wanted() > 0

    def _chains_wanted(self) -> float:
        """Further ones, with which a target would be met."""
        log_weights = np.concatenate([x.log_weights for x in self._rounds])
        samples = effective_samples(log_weights)
        factor = 0.25 / samples / self._config.target_error**2  # For a mass of one half.
        if wanted := self._config.log_z_error:
            for_log_z = max(2 * FEWEST_SAMPLES / samples, (log_mean(log_weights)[1] / wanted) ** 2)
            factor = min(factor, for_log_z)
        return (factor - 1) * len(log_weights)

    def _climb(self, num_steps: int, count: int) -> tuple[Ends, Trace]:
        with self._spending(num_steps, count):
            size = self._size(num_steps)
            return climb(self._next(), self._model, self._plan, num_steps, count, size)

    def _descend(self, num_steps: int, states: np.ndarray) -> np.ndarray:
        with self._spending(num_steps, len(states)):
            size = self._size(num_steps)
            return descend(self._next(), self._model, self._plan, num_steps, states, size)

    def _spending(self, num_steps: int, count: int) -> AbstractContextManager[None]:
        program = self._plan.mixture.part_log_weights.shape, self._size(num_steps)
        return self._left.spending(count * num_steps, program)

    def _pilot(self, num_steps: int) -> tuple[Ends, Balance]:
        ends, trace = self._climb(num_steps, self._round)
        return ends, self._learn(ends, trace, 1)

    def _learn(self, ends: Ends, trace: Trace, gain: float) -> Balance:
        mixture, route = self._plan
        balance = find_balance(self._model, mixture, ends)
        if balance.remaining > _SMALL_VARIANCE:
            route = route.learn(trace, gain)
        self._plan = Plan(balance.apply(mixture, gain), route)
        self._is_learnt = balance.explained < _SMALL_VARIANCE and balance.remaining < _FAIR_VARIANCE
        return balance

    def _sort_modes(self) -> np.ndarray:
        """Put the least reached first. Returns their ln Ẑ in reverse, in no order."""
        found = self._descend(_SCREENING_STEPS, self._modes)
        self._modes, self._is_sorted = self._modes[np.argsort(-found)], True
        return found

    def _screen(self, log_z: float) -> bool:
        """Give components to the states that are seldom reached. True if there were any."""
        shortfall = self._sort_modes() - log_z
        count = min(np.sum(shortfall > np.log(self._round)), len(shortfall) // 16)
        mixture, room = self._plan.mixture, self._config.num_components // 4
        if count == 0 or room == 0 or len(mixture.group) > 1:
            return False
        mixture = add_modes(self._next(), self._model, mixture, self._modes[:count], room)
        self._plan = self._plan._replace(mixture=mixture)
        self._sort_modes()
        return True

    def _check(self, ends: Ends) -> Annealed:
        """Sweeps of the model itself change no weight, so any number of them may end the path.

        In reverse they come first. A state that they dissolve was in no mode, and hides no mass.
        """
        num_steps = self._num_steps
        half = self._num_reverse(num_steps) // 2
        suspects = relax(self._next(), self._model, self._modes[:half], _PATIENCE * num_steps)
        own = ends.visible[resample(self._next(), softmax(ends.log_weights), half)]
        found = self._descend(num_steps, np.concatenate([own, suspects]))
        return assess(
            ends.visible, ends.log_weights, num_steps, found[:half], found[half:], len(self._modes)
        )


def _cost(model: RBM, mixture: ProductMixture) -> float:
    """Of a step, in Gibbs sweeps."""
    return 1 + _COST_OF_PART * mixture.part_log_weights.size / model.num_hidden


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
