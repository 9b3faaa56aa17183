"""Whole jobs, from the command to its answer, with a cold and a warm cache of compiled programs.

If RBMJAX_BESIDE names the checkout of another version, that one takes turns with this one.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import rbmjax
from experiments.benchmarks.timing import record
from experiments.harness import public_data

_OF_ANSWERS = "reliable", "log_likelihood", "log_likelihood_error", "effective_samples", "noise"
_PLANE = "--dims=2", "--target-error=0.01"


def clock(checkout: Path, folder: Path, *arguments: object) -> dict:
    """The split of the time, and what the command says of its error. `folder` has the cache."""
    command = [sys.executable, "-P", Path(__file__).with_name("clocked.py"), *arguments]
    environment = os.environ | {"PYTHONPATH": str(checkout), "XDG_CACHE_HOME": str(folder)}
    environment.pop("JAX_COMPILATION_CACHE_DIR", None)
    done = subprocess.run(
        list(map(str, command)), env=environment, cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    *said, split = done.stdout.splitlines()
    answer = json.loads(said[-1]) if "--json" in arguments else {}
    return json.loads(split) | {name: answer[name] for name in _OF_ANSWERS if name in answer}


def _of_page(path: Path) -> dict:
    """A report gives its verdict, and the error of its profile, only in words."""
    page = path.read_text()
    (error,) = re.findall(r"standard error ([\d.]+) of the mass", page)
    return {"reliable": "not reliable.</b>" not in page, "noise": float(error)}


def measure(rounds: int) -> None:
    """Each job runs once with either cache, however many the `rounds`."""
    model = public_data("models/genomes_100.npz")
    train, test = (public_data(f"genomes/snp805_{x}.npy") for x in ("train", "test"))
    jobs = {
        "evaluate": (model, "--test", test, "--data", train, "--json"),
        "sample": (model, "-n", 5000, "--data", train, "--out", "x.npy", "--json"),
        "profile": ("low-rank.npz", "--data=clusters2d", "--out=p.npz", "--json", *_PLANE),
        "report": ("run",),
    }
    checkouts = {"this": Path(rbmjax.__file__).parents[1]}
    if "RBMJAX_BESIDE" in os.environ:
        checkouts["beside"] = Path(os.environ["RBMJAX_BESIDE"]).resolve()
    with TemporaryDirectory() as name:
        # The older version makes the inputs, so that both can read them.
        folder, older = Path(name), list(checkouts.values())[-1]
        clock(older, folder, "low-rank", "clusters2d", "--dims", 2, "--out", "low-rank.npz")
        clock(older, folder, "train", train, "--out", "run", "--updates", 1000, "--no-check")
        for job, arguments in jobs.items():
            for version, checkout in checkouts.items():
                shutil.rmtree(folder / "rbmjax", ignore_errors=True)
                for cache in "cold", "warm":
                    found = clock(checkout, folder, job, *arguments)
                    found |= _of_page(folder / "run/report.html") if job == "report" else {}
                    record("jobs", job=job, version=version, cache=cache, **found)
