import os
from pathlib import Path

import jax
import numpy as np
import pytest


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
