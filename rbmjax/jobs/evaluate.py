"""The likelihood of held-out data under a model, a file or a run."""

from rbmjax import analysis
from rbmjax.analysis import AnnealingConfig, TemperingConfig
from rbmjax.analysis.equilibrium.likelihood import LogZMethod
from rbmjax.core.devices import Devices, use_devices
from rbmjax.data import DataSource
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import ModelSource, open_subject
from rbmjax.runs.terminal import progress_bar


def evaluate(
    model: ModelSource,
    test: DataSource,
    data: DataSource | None = None,
    *,
    method: LogZMethod = "auto",
    config: AnnealingConfig | TemperingConfig | None = None,
    devices: Devices = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
) -> analysis.Evaluation:
    """The log-likelihood of `test` and ln Z, as `rbmjax.analysis.evaluate` gives them."""
    subject = open_subject(model, age)
    rows, held_out = subject.training_rows(data), subject.load(test).visible
    earlier = subject.trajectory() if method == "trajectory" else ()
    with progress_bar(progress) as show, use_devices(devices, local=True):
        show("measuring ln Z", None)
        return analysis.evaluate(
            keys_of(seed)[0],
            subject.model,
            held_out,
            rows,
            method=method,
            trajectory=earlier,
            config=config,
        )
