import re
from pathlib import Path

from numpy.testing import assert_allclose


def test_the_examples_of_the_library_page_run_and_agree():
    page = (Path(__file__).parents[1] / "docs/library.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    means = [names[name].probability @ names[name].centers for name in ("by_hand", "profile")]
    assert_allclose(means, names["samples"].visible.mean(), atol=0.015)
    assert_allclose(names["annealed"].log_z, names["score"].log_z.value, atol=0.02)
    assert names["chunk"].age == 200
