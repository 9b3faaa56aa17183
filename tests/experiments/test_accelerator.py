from contextlib import nullcontext

import pytest

from experiments import accelerator


def make_job(name, **_):
    return lambda: len(name) / ("fused" not in name)


@pytest.mark.parametrize("has_passed", [True, False])
def test_the_table_has_the_device_the_tests_and_the_chosen_peers(has_passed, tmp_path, monkeypatch):
    tests = tmp_path / "test_kernels.py"
    tests.write_text(f"def test_kernel():\n    assert {has_passed}\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr(accelerator, "TESTS", str(tests))
    monkeypatch.setattr(accelerator.sweeps, "make_job", make_job)
    monkeypatch.setattr(accelerator.updates, "make_job", make_job)
    monkeypatch.setattr(accelerator, "race", lambda jobs, _: {k: x() for k, x in jobs.items()})

    with nullcontext() if has_passed else pytest.raises(SystemExit, match="did not pass"):
        accelerator.main(peers=("scikit-learn",))

    device, summary, _, _, header, _, binary, _, _, potts, *_, methods, _, of_updates = (
        (tmp_path / "results/accelerator.md").read_text().splitlines()
    )
    assert accelerator.jax.devices()[0].device_kind in device
    assert ("1 passed" if has_passed else "1 failed") in summary
    assert header.endswith("| scikit-learn |") and "rbms" not in header
    assert binary.endswith("| 600 |") and potts.endswith("|  |")
    assert "| failed |" in binary
    assert methods.startswith("| pcd-10 |") and of_updates.startswith("| 1.2e+03 |")
