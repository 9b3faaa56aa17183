"""What test_processes.py runs in other processes: `python -m tests.runs.programs NAME ...`."""

import os
import shutil
import signal
import sys
from pathlib import Path

from rbmjax.cli import app
from rbmjax.cli.options.machines import Cluster
from rbmjax.runs.journal import Journal
from rbmjax.storage import Run, checkpoints, open_run

SECONDS = 300
UPDATES, STOP = 240, 133  # The windows are revised at every hundredth update.


def train(folder, *options):
    sizes = "--hidden=4", "--chains=53", "--batch=32", "--method=tethered"
    files = f"{folder}/x.npy", f"--out={folder}/run", "--resume"
    return app.main(["train", *files, *sizes, "--no-check", "--no-mixing", *options])


def send_before(owner, name, number, is_due):
    """Make this process get a signal at the first call of a function for which `is_due`."""
    function = getattr(owner, name)

    def preceded(*arguments, **keywords):
        if is_due(*arguments):
            setattr(owner, name, function)
            signal.raise_signal(number)
        return function(*arguments, **keywords)

    setattr(owner, name, preceded)


def killed_again_and_again(folder):
    """Each start is a fork, which saves it the imports. JAX allows that until it has computed."""

    def after(least):
        return lambda *_: max(open_run(f"{folder}/run").ages, default=0) >= least

    def is_old_checkpoint(path):
        return after(178)() and Path(path, "_CHECKPOINT_METADATA").exists()

    for owner, name, is_due, seconds in [
        (Run, "keep_model", after(0), 9999),  # Before the first model.
        (Run, "keep_model", after(10), 9999),  # With models, but no checkpoint.
        (checkpoints, "sync_tree", after(STOP), 1e-9),  # Amid a checkpoint, with a later model.
        (shutil, "rmtree", is_old_checkpoint, 1e-9),  # While an old checkpoint goes.
    ]:
        if not (child := os.fork()):
            signal.alarm(SECONDS)
            send_before(owner, name, signal.SIGKILL, is_due)
            os._exit(train(folder, f"--updates={UPDATES}", f"--checkpoint-seconds={seconds}"))
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, name
        assert not open_run(f"{folder}/run").is_finished
    assert train(folder, f"--updates={UPDATES}") == 0


def one_of_two(folder, address, number):
    """Only process 1 is asked to stop. Then both go on, and then they share three other jobs."""
    if number == "1":
        send_before(Journal, "note", signal.SIGTERM, lambda _, chunk, __: chunk.age == STOP)
    joining = f"--coordinator={address}", "--processes=2", f"--process-id={number}"
    assert train(folder, "--minutes=99", *joining) == 1
    assert train(folder, f"--updates={STOP + 5}", "--devices=all") == 0
    files = f"{folder}/m.h5", f"--out={folder}/p.npz"
    assert app.main(["profile", *files, "--json", "--dims=1", "--devices=all"]) == 0
    shared = f"{folder}/m.h5", "--json", "--devices=all"
    assert app.main(["sample", *shared, "-n=2000", f"--out={folder}/s{number}.npy"]) == 0
    assert app.main(["evaluate", *shared, "--no-exact", f"--test={folder}/t.npy"]) == 0


def terminated_after_joining(address):
    Cluster(coordinator=address, processes=1, process_id=0).join()
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
