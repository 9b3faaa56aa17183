import importlib
import inspect
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from rbmjax.cli.app import app, main


def test_importing_changes_no_setting_and_loads_nothing_heavy():
    program = """
import sys, jax
before = dict(jax.config.values)
import rbmjax
assert all(jax.config.values[name] == value for name, value in before.items())
print(sorted({"orbax.checkpoint", "flax", "matplotlib"} & set(sys.modules)))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.stderr, result.stdout) == ("", "[]\n")


def exported(module):
    for name in getattr(module, "__all__", ()):
        yield name
        if inspect.ismodule(value := getattr(module, name)):
            yield from exported(value)


def test_the_api_page_names_all_that_the_packages_export():
    page = (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", page))))
    packages = map(importlib.import_module, ["rbmjax", "rbmjax.nn", "rbmjax.report"])
    assert {name for package in packages for name in exported(package)} - named == set()


@pytest.mark.parametrize("name", [name for name in app if not name.startswith("-")])
def test_the_help_of_a_command_has_an_example_that_parses(name, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "300")
    assert main([name, "--help"]) == 0
    example = re.search(r"Example: rbmjax (.*)", capsys.readouterr().out)[1]
    command, *_ = app.parse_args(shlex.split(example), exit_on_error=False)
    assert command is app[name].default_command
