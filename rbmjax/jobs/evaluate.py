"""The likelihood of held-out data under a model, a file or a run."""

from rbmjax import analysis
from rbmjax.analysis.equilibrium import methods
from rbmjax.analysis.equilibrium.likelihood import evaluation_of
from rbmjax.analysis.labels import marginal_free_energies
from rbmjax.core.devices import Devices, use_devices
from rbmjax.data import DataSource
from rbmjax.runs.settings import keys_of
from rbmjax.runs.subject import ModelSource, open_subject, warn_of_idle_aids
from rbmjax.runs.terminal import progress_bar


def evaluate(
    model: ModelSource,
    test: DataSource,
    data: DataSource | None = None,
    *,
    method: str = "auto",
    config: object = None,
    devices: Devices = None,
    age: int | None = None,
    seed: int = 0,
    progress: bool = True,
    across_hosts: bool = False,
) -> analysis.Evaluation:
    """The log-likelihood of `test` and ln Z, as `rbmjax.analysis.evaluate` gives them.

    Under a model with labels it is that of the sites alone, summed over the labels. With
    `across_hosts`, the `devices` are those of all processes, which must all make this call.
    """
    key, subject = keys_of(seed)[0], open_subject(model, age)
    name = methods.resolve(method, "ln Z", subject.model, {}, config)
    warn_of_idle_aids(name, None, data, devices)
    inputs, held_out = subject.inputs(name, data, seed=seed, devices=devices), subject.load(test)
    with progress_bar(progress) as show, use_devices(devices, local=not across_hosts):
        show("measuring ln Z", None)
        rows = subject.states(held_out)
        found = analysis.evaluate(key, subject.model, rows, method=name, config=config, **inputs)
    if not subject.sites.labels:
        return found
    return evaluation_of(marginal_free_energies(subject.model, held_out.visible), found.log_z)
