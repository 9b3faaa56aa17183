"""What each release offered, and still must. A list is written once, and never changes.

A line is one promise: its kind, which names a function below, and that function's words.
"""

import hashlib
import importlib
import inspect
import pkgutil
from functools import cache
from pathlib import Path

import pytest

from rbmjax.cli.app import app
from rbmjax.released import MOVED

DIGESTS = {"5000a40": "79e54e6d4e3f8a774ee4207d557a72496572e1981117950a883e469e8cd382b2"}
Parameter = inspect.Parameter


def find(path):
    """As a program would: by attributes, or by importing the module that the path spells."""
    parent, _, last = path.rpartition(".")
    try:
        return getattr(pkgutil.resolve_name(f"{parent}:"), last)
    except (ImportError, AttributeError):
        return getattr(find(parent), last)


def parse(text):
    path, _, parameters = text.partition("(")
    exec(f"def stub({parameters}: ...", names := {})
    return find(path), list(inspect.signature(names["stub"]).parameters.values())


def parameters_of(function):
    if inspect.isclass(function) and not issubclass(function, tuple):
        function = function.__init__
    return [x for x in inspect.signature(function).parameters.values() if x.name != "self"]


def call(text):
    """Every call that worked still binds, to the same parameters and with the same defaults."""
    function, before = parse(text)
    now = parameters_of(function)
    names = [x.name for x in now]
    for place, old in enumerate(before):
        if old.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            assert old.kind in [x.kind for x in now]
            continue
        new = now[names.index(old.name)]
        assert new.kind in (old.kind, Parameter.POSITIONAL_OR_KEYWORD)
        assert old.kind == Parameter.KEYWORD_ONLY or names[place] == old.name
        if old.default is ...:  # An object that cannot be written down.
            assert new.default is not Parameter.empty
        elif old.default is not Parameter.empty:
            assert new.default == old.default
    required = [x.name for x in now if x.default is Parameter.empty and "*" not in str(x)[:1]]
    assert set(required) <= {x.name for x in before}


def tuple_(text):
    """Programs unpack these, so they cannot even gain a field."""
    call(text)
    kind, before = parse(text)
    assert kind._fields == tuple(x.name for x in before)


def dataclass(text):
    call(text)
    kind, before = parse(text)
    assert {x.name for x in before} <= set(kind.__dataclass_fields__)


def subclass(text):
    path, base = text.split()
    assert base in [x.__name__ for x in find(path).__mro__]


def same(text):
    path, other = text.split()
    assert find(path) is find(other)


def option(text):
    command, flag, *choices = text.split()
    found = argument_named(command, flag)
    assert set(choices) <= set(found.get_choices() or ())
    return found


def switch(text):
    assert option(text).hint in (bool, bool | None)


def argument(text):
    command, place, name = text.split()
    assert argument_named(command, name).index == int(place)


@cache
def arguments_of(command):
    """Without the application's defaults, the list would hold flags that do not parse."""
    return app[command].assemble_argument_collection(default_parameter=app.default_parameter)


def argument_named(command, name):
    (found,) = (x for x in arguments_of(command) if name in x.names)
    return found


KINDS = {"name": find, "tuple": tuple_} | {
    x.__name__: x for x in (call, dataclass, subclass, same, option, switch, argument)
}


def is_kept(line):
    kind, text = line.split(" ", 1)
    try:
        KINDS[kind](text)
    except (AssertionError, AttributeError, KeyError, ValueError):
        return False
    return True


@pytest.mark.parametrize("release", DIGESTS)
def test_everything_that_was_released_still_works(release):
    text = Path(__file__).with_name(f"{release}.txt").read_text(encoding="utf-8")
    assert hashlib.sha256(text.encode()).hexdigest() == DIGESTS[release]
    assert [line for line in text.splitlines() if not is_kept(line)] == []


@pytest.mark.parametrize(
    "line",
    [
        "name rbmjax.analysis.nothing",
        "name rbmjax.nowhere.train",
        "call rbmjax.load_model(age, path)",
        "call rbmjax.load_model(path, age=3)",
        "call rbmjax.load_model(path, age=None, more=None)",
        "call rbmjax.save_model(path)",
        "call rbmjax.export(model, out, age=None)",
        "tuple rbmjax.training.Estimator(init, step)",
        "subclass rbmjax.InputError OSError",
        "same rbmjax.sample rbmjax.analysis.sample",
        "switch sample --no-json",
        "switch sample --seed",
        "option train --method pcd guess",
        "argument export 0 OUT",
    ],
)
def test_a_broken_promise_is_noticed(line):
    assert not is_kept(line)


@pytest.mark.parametrize("module", MOVED)
def test_a_former_module_leads_somewhere(module):
    former = importlib.import_module(f"rbmjax.{module}")
    assert former.__all__ and all(hasattr(former, name) for name in former.__all__)
    assert not hasattr(former, "nothing")
