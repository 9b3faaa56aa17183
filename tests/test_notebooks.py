"""The notebooks run, draw their figures, and find what their text says.

They share one Jupyter kernel, which is cleared between them, because starting JAX and tracing the
samplers anew is much of their cost. `pytest notebooks` gives each a kernel of its own.
"""

from pathlib import Path

import nbclient
import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

PATHS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))

# Each is evaluated among the variables that its notebook leaves.
FINDINGS = {
    "first-steps": [
        "run.verdict.reliable and samples.verdict.reliable",
        "abs((samples.visible.mean(1) > 0.5).mean() - 0.7) < 0.1",
    ],
    "genomes": [
        "run.verdict.reliable and south.verdict.reliable and imputed.verdict.reliable",
        "(south.visible.mean(1) < 0.5).mean() > 0.95 and ancestry.accuracy > 0.95 and right > 0.7",
        "copied.warnings and not scores.warnings",
    ],
    "tethering": [
        "profile.verdict.reliable",
        "abs(analysis.average(key, model, profile, is_high).value - is_high(truth).mean()) < 0.04",
        "abs(is_high(truth).mean() - 0.5) > 0.15",
    ],
    "two-regimes": [
        "run.regime.name == 'out of equilibrium'",
        "scores.scores['covariances'][-1] > 10 * scores.scores['covariances'][1]",
        "abs(sets['replayed samples'].mean() - data.mean()) < 0.04",
        "abs(sets['equilibrium samples'].mean() - data.mean()) > 0.1",
    ],
    "your-own-model": [
        "log_likelihood(layer.model) > before + 0.5",
        "profile.verdict.reliable",
    ],
}


@pytest.mark.long
def test_the_notebooks_run_and_find_what_they_say(tmp_path):
    notebooks = {path.stem: nbformat.read(path, as_version=4) for path in PATHS}
    assert notebooks.keys() == FINDINGS.keys()
    cells = []
    for name, notebook in notebooks.items():
        nbformat.validate(notebook)
        checks = "\n".join(f"assert {finding}" for finding in FINDINGS[name])
        cells += [*notebook.cells, new_code_cell(checks), new_code_cell("%reset -f")]
    for number, cell in enumerate(cells):
        cell.id = str(number)
    together = new_notebook()
    together.cells = cells
    nbclient.execute(together, cwd=tmp_path, timeout=300)
    for name, notebook in notebooks.items():
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert any("image/png" in output.get("data", {}) for output in outputs), name
