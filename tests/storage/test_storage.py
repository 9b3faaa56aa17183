import json

import jax
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rbmjax import InputError, load_model, open_run, save_model
from rbmjax.storage.atomic import write_atomically
from tests.reference import random_model


@pytest.mark.parametrize("num_colours", [None, 3])
def test_a_model_comes_back_as_it_was(tmp_path, num_colours):
    model = random_model(num_colours=num_colours)
    save_model(tmp_path / "m.npz", model)
    jax.tree.map(assert_array_equal, load_model(tmp_path / "m.npz"), model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hidden_bias": None}, "no array 'hidden_bias'"),
        ({"weights": np.zeros((2, 3))}, r"weights \(2, 3\).*do not fit"),
        ({"visible_bias": np.full(3, np.nan)}, "'visible_bias' holds values that are not finite"),
    ],
)
def test_bad_models_are_refused(tmp_path, change, message):
    arrays = {"weights": np.zeros((3, 2)), "visible_bias": np.zeros(3), "hidden_bias": np.zeros(2)}
    np.savez(tmp_path / "m.npz", **{k: v for k, v in (arrays | change).items() if v is not None})
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m.npz")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "x").write_text("old")
    with pytest.raises(OSError, match="full"), write_atomically(tmp_path / "x") as file:
        file.write(b"new")
        raise OSError("the disk is full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(InputError, match="format version 99"):
        open_run(tmp_path)
