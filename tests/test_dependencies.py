import importlib
import re
import sys
import tomllib
from pathlib import Path

import jax
import pytest


def test_developers_get_the_versions_that_users_get():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    needed = project["dependencies"] + extras["vcf"] + extras["plink"]
    for_users = {re.match(r"[\w-]+", x)[0]: x for x in needed}
    assert [x for x in extras["dev"] if for_users.get(re.match(r"[\w-]+", x)[0], x) != x] == []


def test_a_flax_that_does_not_fit_jax_is_named(tmp_path, monkeypatch):
    (tmp_path / "flax.py").write_text("from jax._src.tree_util import no_longer_there")
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("flax", "rbmjax.nn"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    with pytest.raises(ImportError, match=f"needs Flax.* jax {jax.__version__}.*no_longer_there"):
        importlib.import_module("rbmjax.nn")
