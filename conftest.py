"""For the tests, the docstrings' examples and the notebooks alike."""

import gc
import os

import jax
import pytest

# These halve the time spent compiling, but jax 0.11 has dropped the first. They change the code
# that XLA generates, so `make test-as-shipped` checks the kernels as users compile them.
QUICK_COMPILATION = (
    "--xla_cpu_use_fusion_emitters=false",
    "--xla_backend_optimization_level=1",
    "--xla_cpu_parallel_codegen_split_count=1",
    "--xla_backend_extra_options="
    "xla_cpu_disable_loop_unrolling,xla_cpu_disable_slp_vectorizer,xla_cpu_optimize_for_size",
)
if jax.__version_info__ < (0, 11):
    os.environ.setdefault("XLA_FLAGS", " ".join(QUICK_COMPILATION))

os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")  # Those of pytest are very deep.
jax.config.update("jax_traceback_in_locations_limit", 0)
gc.set_threshold(50_000)  # Tracing makes millions of objects that live on in JAX's caches.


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
