import os
from pathlib import Path

import jax
import numpy as np
import pytest


@pytest.fixture(scope="session", autouse=True)
def compilation_cache(tmp_path_factory):
    """Commands, here and in subprocesses, share a cache that is not the user's."""
    folder = str(tmp_path_factory.mktemp("compiled"))
    os.environ["JAX_COMPILATION_CACHE_DIR"] = folder
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


@pytest.fixture
def key():
    return jax.random.key(0)


@pytest.fixture
def public_data():
    if "RBMJAX_DATA" not in os.environ:
        pytest.skip("RBMJAX_DATA is not set")
    return Path(os.environ["RBMJAX_DATA"])


@pytest.fixture(scope="session")
def rows():
    """Two clusters on 24 sites, with the weights 0.7 and 0.3."""
    rng = np.random.default_rng(0)
    on = np.where(np.arange(300)[:, None] < 210, 0.85, 0.15)
    return (rng.random((300, 24)) < on).astype(np.uint8)
