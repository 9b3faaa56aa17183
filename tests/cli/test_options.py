"""No option is ignored in silence. The Monte Carlo work is left out, so nothing is compiled."""

from collections.abc import Iterator
from dataclasses import is_dataclass, replace
from importlib import import_module
from pathlib import Path
from unittest.mock import Mock

import jax
import numpy as np
import pytest

import rbmjax
from rbmjax import analysis
from rbmjax.analysis.equilibrium.methods import METHODS, choices
from rbmjax.cli.app import app
from rbmjax.cli.options import inputs
from rbmjax.storage import Run
from tests.released.test_promises import arguments_of

SAMPLE, EVALUATE = "sample run -n 5 --out s.npy", "evaluate run --test y.npy"


class Reached(Exception):
    """Carries the arguments with which the work would have begun."""


@pytest.fixture
def attempt(rbmjax_command, small_run, monkeypatch, capsys):
    """Runs a command up to its work. Gives that work's arguments, or None, and the messages."""

    def stop(name):
        def work(*arguments, **keywords):
            raise Reached(name, arguments, {k: x for k, x in keywords.items() if not callable(x)})

        return work

    for name, method in METHODS.items():
        monkeypatch.setitem(METHODS, name, replace(method, reach=stop(name)))
    for name in ("profile", "mixing", "spectrum", "couplings"):
        monkeypatch.setattr(analysis, name, stop(name))
    for place in STOPS:
        module, _, name = place.rpartition(".")
        monkeypatch.setattr(import_module(f"rbmjax.{module}"), name, stop(name))

    def run(line):
        try:
            status, _, said = rbmjax_command(line)
        except Reached as work:
            return work.args, capsys.readouterr().err
        assert status == 2
        return None, said

    return run


STOPS = [
    "cli.convert.save_array",
    "cli.demo.demo",
    "cli.export.export",
    "cli.low_rank.train_low_rank",
    "cli.report.write_report",
    "cli.train.train",
    "jobs.free_energies",
    "jobs.classify",
    "jobs.impute",
    "jobs.read_units",
    "jobs.scan",
    "jobs.score",
]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{SAMPLE} --only EAS", "--only would have no effect on a trained model"),
        (f"{SAMPLE} --labels y.txt --only EAS", "--only would have no effect on a trained model"),
        (f"{SAMPLE} --data y.npy --labels y.txt --only EAS", "a run that learnt other rows"),
        (f"{SAMPLE} --clamp holes.npy --only EAS", "--only would have no effect on the rows of"),
        (f"{SAMPLE} --clamp holes.npy --missing drop", "--missing would have no effect"),
        (f"{SAMPLE} --threshold 0.3", "--threshold would have no effect with no file to read"),
        (f"{SAMPLE} --colours 3", "--colours would have no effect"),
        (f"{SAMPLE} --alphabet dna", "--alphabet would have no effect"),
        (f"{SAMPLE} --damping 0.2", "--damping would have no effect on Gibbs sweeps"),
        (f"{SAMPLE} --method static --lower 0", "--lower means nothing to the method static"),
        ("profile run --out p.npz --only EAS", "--only would have no effect"),
        ("mixing run --only EAS", "--only would have no effect"),
        ("spectrum run --skip-rows 1", "--skip-rows would have no effect"),
        ("couplings run --out J.npz --only EAS", "--only would have no effect"),
        ("score run --damping 0.2", "--damping would have no effect on Gibbs sweeps"),
        ("score run --test-array a", "--test-array would have no effect without --test"),
        ("train y.npy --out new --test-labels y.txt", "--test-labels would have no effect"),
        (f"{EVALUATE} --method exact --steps 5", "--steps means nothing to the method exact"),
        (f"{EVALUATE} --no-exact --method exact", "--no-exact would have no effect"),
        (f"{EVALUATE} --labels y.txt --only EAS", "pass --test-labels too"),
        ("convert y.npy z.npy --draw --seed 1 --draw-seed 2", "--draw-seed would have no effect"),
    ],
)
def test_an_option_that_asks_for_another_result_is_refused(attempt, line, message):
    work, said = attempt(line)
    assert work is None and message in said


@pytest.mark.parametrize(
    ("line", "aid"),
    [
        (f"{SAMPLE} --method static", "--data y.npy"),
        (f"{SAMPLE} --start noise", "--data y.npy"),
        (f"{SAMPLE} --dynamics tap", "--devices 1"),
        (EVALUATE, "--seed 1"),
        (f"{EVALUATE} --method annealing", "--exact"),
        (f"{EVALUATE} --steps 5", "--exact"),
        (f"{EVALUATE} --no-exact", "--sweeps 7"),
        (f"{EVALUATE} --method tempering", "--block-size 64"),
        (f"{EVALUATE} --test-labels y.txt --only EAS", "--labels y.txt"),
        (EVALUATE, "--test-labels y.txt"),
        ("score run --generated y.npy", "--age 3"),
        ("mixing run --data y.npy", "--labels y.txt"),
        ("convert y.npy z.npy", "--seed 1"),
    ],
)
def test_help_that_is_not_needed_gets_a_warning(attempt, line, aid):
    work, said = attempt(f"{line} {aid}")
    assert work is not None and f"warning: {aid.split()[0]} has no effect" in said
    assert "warning" not in attempt(line)[1]


@pytest.mark.parametrize(
    ("line", "method"),
    [
        (f"{SAMPLE} --colours 2 --sweeps 3", "annealing"),
        (f"{SAMPLE} --directions weights", "tethered"),
        (f"{SAMPLE} --chains 16", "tempering"),
        (f"{SAMPLE} --clamp holes.npy --components 4", "clamped"),
        (f"{SAMPLE} --clamp holes.npy --start means --data y.npy", "short-run"),
        (f"{EVALUATE} --method exact --exact", "exact"),
        (f"{EVALUATE} --method static --no-exact", "static"),
        (f"{EVALUATE} --levels 5", "tempering"),
    ],
)
def test_options_that_agree_choose_their_method_in_silence(attempt, line, method):
    work, said = attempt(line)
    assert (work[0], "warning" in said) == (method, False)


def test_exact_asks_for_a_sum_that_auto_finds_too_long(attempt):
    rbmjax.save_model("wide.npz", rbmjax.RBM(np.zeros((300, 24)), np.zeros(300), np.zeros(24)))
    np.save("wide.npy", np.eye(300))
    line = "evaluate wide.npz --test wide.npy"
    assert [attempt(x)[0][0] for x in (line, f"{line} --exact")] == ["annealing", "exact"]
    rbmjax.save_model("wide.npz", rbmjax.RBM(np.zeros((300, 99)), np.zeros(300), np.zeros(99)))
    work, said = attempt(f"{line} --exact")
    assert work[0] == "annealing" and "--exact has no effect" in said


def test_chosen_rows_that_guide_a_bare_model_get_a_warning(attempt):
    rbmjax.export("run", "bare.npz")
    work, said = attempt("sample bare.npz -n 5 --out s.npy --data y.npy --labels y.txt --only EAS")
    assert len(work[2]["data"]) == 30 and "still that of the whole model" in said


def test_generated_samples_are_read_with_the_options(attempt):
    work, _ = attempt("score run --generated y.npy --labels y.txt --only EAS")
    assert len(work[2]["samples"].visible) == 30


def test_an_option_for_reading_needs_to_bear_on_one_of_two_files(attempt):
    np.savez("both.npz", a=np.load("y.npy"), b=np.load("y.npy"))
    for files in ("both.npz --test y.npy", "y.npy --test both.npz"):
        assert attempt(f"train {files} --out new --array a")[0] is not None
    work, said = attempt("train y.npy --test both.npz --out new --array a --test-array b")
    assert work is None and "--array would have no effect" in said


def test_held_out_data_that_a_run_does_not_score_get_a_warning(rbmjax_command, small_run):
    line = "train y.npy --out new --method rdm --hidden 4 --updates 3 --no-check --no-mixing"
    assert "--test has no effect on so short a run" in rbmjax_command(f"{line} --test y.npy")[2]
    said = rbmjax_command(f"{line} --resume --test y.npy")[2]
    assert "--test has no effect on a run that had ended" in said


def test_the_library_names_data_that_it_does_not_use(attempt, capsys, rows):
    with pytest.raises(Reached):
        rbmjax.sample("run", 5, "y.npy", method="static")
    assert "--data has no effect on the method static" in capsys.readouterr().err
    rbmjax.plot(rbmjax.open_run("run"), rows)
    assert "data has no effect on the figure" in capsys.readouterr().err


# Every flag of every command is walked through. A new one that takes a number or a choice needs
# nothing here.

BASES = {
    "demo": "demo",
    "convert": "convert y.npy z.npy",
    "train": "train y.npy --out new",
    "low-rank": "low-rank y.npy --out z.npz",
    "export": "export run z.npz",
    "profile": "profile run --out z.npz",
    "sample": SAMPLE,
    "impute": "impute run holes.npy --out z.npy",
    "classify": "classify labelled.npz y.npy --out z.csv",
    "evaluate": EVALUATE,
    "mixing": "mixing run",
    "score": "score run",
    "spectrum": "spectrum run",
    "couplings": "couplings run --out z.npz",
    "free-energy": "free-energy run y.npy --out z.csv",
    "scan": "scan run --out z.csv",
    "read-units": "read-units run --out z.csv",
    "report": "report run",
}
VALUES = {
    "--age": "3",
    "--alphabet": "dna",
    "--array": "a",
    "--clamp": "holes.npy",
    "--data": "other.npy",
    "--devices": "9999",
    "--directions": "other.npy",
    "--generated": "other.npy",
    "--hold": "1=1",
    "--image-shape": "2 4",
    "--initial": "run",
    "--label-column": "1",
    "--label": "EAS",
    "--labels": "y.txt",
    "--mutants": "y.txt",
    "--only": "EAS",
    "--sequence": "y.txt",
    "--sample-weights": "other.npy",
    "--sets": "1,2,3",
    "--sites": "sites.txt",
    "--test": "other.npy",
    "--test-array": "a",
    "--test-labels": "y.txt",
}
# These act after the work, or join other processes. Tests of whole commands show their effect.
ELSEWHERE = {
    "--json",
    "--out",
    "--plot",
    "--table",
    "--separation",
    "--coordinator",
    "--distributed",
}
OF_READING = {x.name for x in arguments_of("convert")} - {"--seed"}


def variants(command):
    """Each flag as it might be typed, with a value that is not its default."""
    for argument in arguments_of(command):
        flag, default = argument.name, argument.field_info.default
        if not flag.startswith("--") or flag in ELSEWHERE or argument.children:
            continue
        if argument.hint in (bool, bool | None):
            yield argument.negatives[0] if argument.negatives else flag
        elif flag in VALUES:
            yield f"{flag} {VALUES[flag]}"
        elif named := [x for x in argument.get_choices() or () if x != default]:
            yield f"{flag} {named[-1]}"
        else:
            yield f"{flag} {0.37 if 'float' in str(argument.hint) else 37}"


def spelt_out(x):
    """In plain values, so that equal arguments are equal."""
    if isinstance(x, jax.Array) and jax.dtypes.issubdtype(x.dtype, jax.dtypes.prng_key):
        x = jax.random.key_data(x)
    if hasattr(x, "tolist"):
        return repr(x.tolist())
    if isinstance(x, dict) or is_dataclass(x):
        return spelt_out(list((x if isinstance(x, dict) else vars(x)).items()))
    if isinstance(x, Run):
        return str(x.path)
    return [spelt_out(y) for y in x] if isinstance(x, list | tuple | Iterator) else repr(x)


@pytest.fixture
def ignored(attempt, monkeypatch):
    """The flags that reach neither the work nor `load_data`, which refuses its own idle ones."""
    np.save("other.npy", 1 - np.load("y.npy"))
    Path("sites.txt").write_text("\n".join("abcdefgh"))
    model = rbmjax.RBM(np.zeros((10, 2)), np.zeros(10), np.zeros(2))
    rbmjax.save_model("labelled.npz", model, rbmjax.data.Sites(8, labels=("AFR", "EAS")))
    monkeypatch.setattr(inputs, "load_data", reader := Mock(wraps=inputs.load_data))

    def trace(line):
        reader.reset_mock()
        work, said = attempt(line)
        return work and spelt_out([work, [x.kwargs for x in reader.call_args_list]]), said

    def find(base, options):
        before, said = trace(base)
        assert before is not None and "warning" not in said
        assert trace(base)[0] == before
        for option in options:
            if (flag := option.split()[0]) not in base.split():
                work, said = trace(f"{base} {option}")
                assert "Invalid value" not in said, f"VALUES needs a value for {flag}"
                if work == before and f"warning: {flag}" not in said:
                    yield flag

    return lambda base, options: list(find(base, options))


@pytest.mark.parametrize("command", [name for name in app if not name.startswith("-")])
def test_every_flag_reaches_the_work_or_is_named(ignored, command):
    assert ignored(BASES[command], variants(command)) == []


@pytest.mark.parametrize(
    "base",
    [
        *(f"{SAMPLE} --method {x}" for x in choices("samples")[1:] if not METHODS[x].needs),
        f"{SAMPLE} --clamp holes.npy",
        *(f"{EVALUATE} --method {x}" for x in choices("ln Z")[1:]),
    ],
)
def test_every_flag_reaches_each_method_or_is_named(ignored, base):
    skipped = OF_READING | {"--no-exact"}  # It agrees with all methods but one.
    options = [x for x in variants(base.split()[0]) if x.split()[0] not in skipped]
    assert ignored(base, options) == []
