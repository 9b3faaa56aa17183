import subprocess
import sys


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
