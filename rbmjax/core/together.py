"""Run one compiled program on several blocks of chains, side by side where that is quicker.

XLA shares a small product badly among the cores of a CPU, and a loop over the sites not at all.
A block for each core keeps them all busy. No result depends on how the blocks were run.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any

import jax
import psutil

from rbmjax.core.devices import count_devices, is_accelerated

_SMALL = 64e6  # Bytes of scratch. A larger block fills the cores alone, and memory stays bounded.


def run_together(program: Any, calls: Iterable[Mapping[str, Any]], **static: Any) -> Iterator[Any]:
    """Yield ``program(**call, **static)`` for each call. It is jitted, and their shapes are equal.

    >>> [x.item() for x in run_together(jax.jit(lambda x: 2 * x), [{"x": 1}, {"x": 2}])]
    [2, 4]
    """
    calls = iter(calls)
    first = list(islice(calls, 2))
    calls = chain(first, calls)
    is_plain = count_devices() == 1 and not (
        is_accelerated() or jax.config.values["jax_disable_jit"]
    )
    if len(first) > 1 and is_plain:
        # JAX's contexts belong to a thread, so this one settles the program and its inputs.
        compiled = program.lower(**first[0], **static).compile()
        if compiled.memory_analysis().temp_size_in_bytes < _SMALL:
            return _in_threads(compiled, map(jax.device_put, calls))
    return (program(**call, **static) for call in calls)


def _in_threads(compiled: Any, calls: Iterator[Mapping[str, Any]]) -> Iterator[Any]:
    count = psutil.cpu_count() or 1
    pool, waiting = ThreadPoolExecutor(count), deque[Future[Any]]()
    try:
        for call in calls:
            waiting.append(pool.submit(lambda x: jax.block_until_ready(compiled(**x)), call))
            if len(waiting) > 4 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
