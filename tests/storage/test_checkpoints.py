import errno
import os
import shutil
import tempfile
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rbmjax import InputError
from rbmjax.storage.checkpoints import KEPT, Checkpoints


def state(n):
    return {"chains": np.arange(n, dtype="i4")}


def assert_loads(folder, age):
    loaded, record, damaged = Checkpoints(folder).load(state(1))
    assert (loaded["chains"].tolist(), record, damaged) == (list(range(age)), {"age": age}, [])


def save(folder, *ages):
    for age in ages:
        Checkpoints(folder).save(age, state(age), {"age": age})


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_few_are_kept_and_what_a_kill_left_goes(tmp_path):
    for left in ("2.orbax-checkpoint-tmp", ".x.partial"):
        (tmp_path / left / "state").mkdir(parents=True)
    assert not Checkpoints(tmp_path).ages
    save(tmp_path, 8, 9, 10)
    assert names(tmp_path) == ["10", "9"] and KEPT == 2
    assert_loads(tmp_path, 10)


@pytest.mark.parametrize("name", ["run[1]", "a\\b", "a**", "gs:", "a] b?*%20é"])
def test_any_path_works_and_nothing_is_left_elsewhere(tmp_path, name):
    save(tmp_path / name / "checkpoints", 3)
    assert_loads(tmp_path / name / "checkpoints", 3)
    assert names(tmp_path) == [name] and names(tmp_path / name / "checkpoints") == ["3"]


def test_the_temporary_folder_may_have_any_path_too(tmp_path, monkeypatch):
    (scratch := tmp_path / "job\\[7]").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    save(tmp_path / "run[1]", 3)
    assert_loads(tmp_path / "run[1]", 3)
    assert names(tmp_path) == ["job\\[7]", "run[1]"]


def test_a_checkpoint_that_orbax_left_unmerged_is_read(tmp_path):
    """As it writes one when it is given a path with brackets."""
    save(tmp_path, 3)
    (tmp_path / "3/state/manifest.ocdbt").unlink()
    shutil.rmtree(tmp_path / "3/state/d")
    assert_loads(tmp_path, 3)


def test_a_checkpoint_is_on_the_disk_before_an_older_one_goes(tmp_path, monkeypatch):
    save(tmp_path, 1, 2)
    synced, fsync = {}, os.fsync

    def note(descriptor):
        fsync(descriptor)
        if (tmp_path / "1").exists():
            synced[os.fstat(descriptor).st_ino] = names(tmp_path)

    monkeypatch.setattr(os, "fsync", note)
    save(tmp_path, 3)
    new = [tmp_path / "3", *(tmp_path / "3").rglob("*")]
    assert [path for path in new if path.stat().st_ino not in synced] == []
    assert "3" in synced[tmp_path.stat().st_ino] and names(tmp_path) == ["2", "3"]


def test_a_checkpoint_that_cannot_be_synced_costs_no_older_one(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    save(tmp_path, 1, 2)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=os.strerror(errno.EIO)):
        save(tmp_path, 3)
    assert names(tmp_path) == ["1", "2"]


def test_a_disk_that_syncs_no_folders_still_takes_checkpoints(tmp_path, monkeypatch):
    def files_only(descriptor):
        if os.path.isdir(descriptor):  # noqa: PTH112
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))

    monkeypatch.setattr(os, "fsync", files_only)
    save(tmp_path / "new", 1)
    assert_loads(tmp_path / "new", 1)


class Own(NamedTuple):
    modes: object
    rest: object


def own_state(n):
    """Its modes grow from none, and its spare rows shrink to none."""
    odd = {"a-b": n, "a": {"b": n + 1}, "a/": n + 2, "": n + 3, "[x]\\.. é": n + 4}
    keys = jax.random.key(n), jax.random.key(n, impl="rbg")[None], jax.random.key(n)[None][:0]
    types = [np.full(2, n, kind) for kind in (bool, "u1", jnp.bfloat16, "c8")]
    rest = odd, {3: 0.5 * n, 1: None}, {(0, "x"): n > 0}, (), keys, types, np.ones((1 - n, 2), "f4")
    return Own(np.ones((n, 3), "f4"), rest)


def test_any_pytree_comes_back(tmp_path):
    Checkpoints(tmp_path).save(1, own_state(1), {})
    loaded, record, _ = Checkpoints(tmp_path).load(own_state(0))
    assert record == {}

    def same(found, wanted):
        wanted = jnp.asarray(wanted)
        assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
        if jnp.issubdtype(found.dtype, jax.dtypes.prng_key):
            found, wanted = map(jax.random.key_data, (found, wanted))
        assert_array_equal(found, wanted)

    jax.tree.map(same, loaded, own_state(1))
    with pytest.raises(InputError, match="another optimiser or estimator"):
        Checkpoints(tmp_path).load(own_state(0)._replace(modes=None))
