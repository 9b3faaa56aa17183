"""The examples of the README and of the manual, and their links."""

import importlib
import pkgutil
import re
import shlex
import shutil
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rbmjax
from rbmjax.cli.app import app
from rbmjax.model import exact

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SHORTER = {
    "clusters2d-test": "held-out.npy",
    "clusters2d": "genomes.npy",
    "second-run": "run",
    "num_hidden=16, minutes=1": "num_hidden=4, num_updates=600, mixing=False",
}
EXECUTED = {"README.md", "genomes.md", "proteins.md", "physics.md", "jax.md", "files.md"}
PACKAGES = "analysis|model|sampling|tether|training"


@pytest.fixture
def folder(rows, tmp_path, monkeypatch):
    """All examples share these rows and 4 hidden units, and so their compiled programs."""
    monkeypatch.chdir(tmp_path)
    np.save("genomes.npy", rows)
    np.save("held-out.npy", rows[::3])


def blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    for long, short in SHORTER.items():
        text = text.replace(long, short)
    return "".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def commands(page):
    lines = re.findall(r"^(?:srun )?rbmjax (.*)", blocks(page, "sh"), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def execute(page):
    exec(blocks(page, "python"), names := {})
    return names


def assert_leads_somewhere(target, anchor):
    assert target.exists()
    if anchor:
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
        assert anchor in [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in headings]


@pytest.mark.long
def test_the_readme_and_genomes(rows, folder):
    """The README's commands make the same calls. They are parsed below, and run in tests/cli."""
    samples = execute("README.md")["samples"]
    assert samples.verdict.reliable and Path("samples.png").is_file()
    assert_allclose(samples.visible.mean(), rows.mean(), atol=0.04)
    assert execute("docs/genomes.md")["run"].is_finished


@pytest.mark.long
def test_proteins(folder):
    shutil.copytree(ROOT / "tests/storage/format-1/tethered", "family-run")
    Path("mutants.fasta").write_text(">wild\nACGTAC\n>same\nACGTAC\n>mutant\nACGTAG\n")
    names = execute("docs/proteins.md")
    assert (names["log_ratios"] != 0).tolist() == [False, True]


@pytest.mark.long
def test_physics():
    names = execute("docs/physics.md")
    model, profile = names["model"], names["profile"]
    mean = exact.model_statistics(model).visible.mean()
    assert_allclose(profile.probability @ profile.centers, mean, atol=0.015)
    assert_allclose(names["samples"].visible.mean(), mean, atol=0.03)
    assert_allclose(names["annealed"].log_z, exact.log_partition(model), atol=0.02)


@pytest.mark.long
def test_your_own_model(rows, folder):
    names = execute("docs/jax.md")
    by_hand, spins = names["by_hand"], 2.0 * rows - 1
    before, after = (exact.log_likelihood(names["run"].model(age), rows) for age in (0, 200))
    assert names["run"].method == "custom" and after.mean() > before.mean() + 3
    assert_allclose(by_hand.probability @ by_hand.centers, rows.mean(), atol=0.015)
    assert_allclose(names["bond"].value, np.tanh(0.5), atol=0.02)
    assert_allclose(names["gradient"], -(spins * np.roll(spins, 1, 1)).sum(1).mean(), atol=1.5)


def test_files(folder, monkeypatch):
    monkeypatch.setattr(rbmjax.data.formats, "_registered", [])  # Other tests must not see it.
    Path("rows.bits").write_text("0110\n1011\n")
    assert execute("docs/files.md")["data"].visible.tolist() == [[0, 1, 1, 0], [1, 0, 1, 1]]


def test_no_python_example_is_left_out():
    assert {page.name for page in PAGES if blocks(page, "python")} == EXECUTED


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_parse_and_links_lead_somewhere(page):
    for command in commands(page):
        app.parse_args(command, exit_on_error=False)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        assert_leads_somewhere(page.parent / file if file else page, anchor)


def quoted(page):
    """What stands in backticks, outside the examples."""
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    return re.findall(r"`([^`]+)`", prose)


@cache
def flags_of(command):
    return {name for x in app[command].assemble_argument_collection() for name in x.names}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_flags_and_names_in_the_text_exist(page):
    known = [name for name in app if not name.startswith("-")]
    for words in (code.split() for code in quoted(page)):
        flags = {word.partition("=")[0] for word in words if word.startswith("--")} - {"--help"}
        if words[0] == "rbmjax" and words[1:] and words[1] != "COMMAND":
            assert words[1] in known and flags <= flags_of(words[1]), words
        elif words[0].startswith("--") or words[0] in known:
            assert flags <= set().union(*map(flags_of, known)), words
        elif name := re.match(rf"(?:rbmjax\.|(?=(?:{PACKAGES})\.))([\w.]+)", words[0]):
            pkgutil.resolve_name(f"rbmjax.{name[1]}")


def test_the_code_names_no_page_that_is_gone():
    sources = [x for name in ("rbmjax", "experiments") for x in ROOT.glob(f"{name}/**/*.py")]
    text = "".join(x.read_text("utf-8") for x in [*sources, *ROOT.glob("notebooks/*.ipynb")])
    links = re.findall(r"(docs/[\w/-]+\.\w+)#?([\w-]*)", text)
    assert links
    for file, anchor in links:
        assert_leads_somewhere(ROOT / file, anchor)


def test_each_script_imports_and_is_named_in_the_results():
    scripts = {
        ".".join(x.relative_to(ROOT / "experiments").with_suffix("").parts)
        for x in ROOT.glob("experiments/**/*.py")
        if '__name__ == "__main__"' in x.read_text("utf-8")
    }
    for name in scripts - {"exchange"}:  # That one needs the extra `bench`.
        importlib.import_module(f"experiments.{name}")
    scripts = {name.removesuffix(".__main__").removeprefix("regimes.") for name in scripts}
    assert scripts <= {code.split()[0] for code in quoted(ROOT / "docs/results.md")}
