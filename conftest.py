"""For the tests, the docstrings' examples and the notebooks alike."""

import os

import jax
import pytest

# These take a quarter off the time, but jax 0.11 has dropped the first. They change the code that
# XLA generates, so `XLA_FLAGS="" pytest -m as_shipped` checks the kernels as users compile them.
if jax.__version_info__ < (0, 11):
    os.environ.setdefault(
        "XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false --xla_backend_optimization_level=1"
    )


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(tmp_path_factory: pytest.TempPathFactory, worker_id: str) -> None:
    """All workers and their subprocesses share a cache: a fresh one, unless JAX is given another.

    Compiling is most of the time, so tests keep to a few shapes where they can.
    """
    base = tmp_path_factory.getbasetemp()
    fresh = (base if worker_id == "master" else base.parent) / "compiled"
    folder = os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(fresh))
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
