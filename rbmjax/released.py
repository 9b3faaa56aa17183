"""The places from which earlier releases' programs and pickles import, and where those lead now.

Nothing in rbmjax imports from these places. `tests/released/` lists what must be found in them.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "analysis.annealed": "analysis.equilibrium.annealing core.estimate modes.mixtures",
    "analysis.any_energy": "analysis.equilibrium.profiles",
    "analysis.clustering": "modes.clusters",
    "analysis.correlation": "analysis.dynamics.autocorrelation",
    "analysis.decay": "analysis.dynamics.decay",
    "analysis.directions": "modes.directions",
    "analysis.equilibrium": "analysis.equilibrium.profiles analysis.equilibrium.samples",
    "analysis.fourier": "analysis.structure.fourier",
    "analysis.hamming": "analysis.quality.distances",
    "analysis.imputation": "analysis.equilibrium.imputation",
    "analysis.interactions": "analysis.structure.couplings",
    "analysis.ladder": "analysis.equilibrium.ladder",
    "analysis.likelihood": "analysis.equilibrium.likelihood",
    "analysis.mesh": "analysis.equilibrium.mesh",
    "analysis.mixing_time": "analysis.dynamics.mixing",
    "analysis.modes": "modes.search",
    "analysis.pilot": "analysis.equilibrium.pilot",
    "analysis.procedure": "analysis.dynamics.short_runs",
    "analysis.relaxation": "analysis.dynamics.thermalisation",
    "analysis.scores": "analysis.quality.scores",
    "analysis.singular": "analysis.structure.spectrum",
    "analysis.states": "sampling.chains core.weights model.states modes.rows",
    "analysis.static": "analysis.equilibrium.static",
    "analysis.summaries": "analysis.quality.summaries",
    "analysis.tempered": "analysis.equilibrium.tempering",
    "cli.machines": "cli.options.machines",
    "cli.methods": "cli.options.methods",
    "cli.results": "cli.options.results",
    "data.alignments": "data.formats.alignments",
    "data.archives": "data.formats.archives data.formats.npy",
    "data.files": "data.sources",
    "data.hdf5": "data.formats.hdf5",
    "data.limits": "data.formats.limits",
    "data.matrix": "data.formats.format",
    "data.pictures": "data.formats.pictures",
    "data.sparse": "data.formats.sparse",
    "data.table": "data.formats.table",
    "data.vcf": "data.formats.vcf",
    "errors": "core.errors",
    "model.stream": "core.stream",
    "runs": "jobs",
    "runs.demonstration": "jobs.demo",
    "runs.dynamics": "jobs.score jobs.mixing jobs.spectrum",
    "runs.ensemble": "jobs.train_ensemble",
    "runs.equilibrium": "jobs.profile jobs.evaluate",
    "runs.exporting": "jobs.export",
    "runs.interpretation": "jobs.couplings jobs.free_energies",
    "runs.low_rank": "jobs.train_low_rank",
    "runs.plotting": "jobs.plot",
    "runs.reporting": "jobs.write_report",
    "runs.sampling": "jobs.sample",
    "runs.training": "jobs.train",
    "sampling.block_sweep": "sampling.sweeps.block_sweep",
    "sampling.columns": "sampling.sweeps.columns",
    "sampling.held": "sampling.sweeps.held",
    "sampling.site_sweep": "sampling.sweeps.site_sweep",
    "storage.arrays": "storage.profiles",
    "tether.bridges": "tether.windows",
    "tether.devices": "core.devices",
    "tether.fit": "tether.potential",
    "tether.memory": "core.memory",
    "training.any_energy": "training.windows.any_energy",
    "training.contrastive": (
        "training.estimators.pcd training.estimators.cd training.estimators.rdm"
    ),
    "training.fixed_points": "training.estimators.tap",
    "training.hyperplanes": "training.lowrank.hyperplanes",
    "training.jumps": "training.estimators.jump",
    "training.layout": "training.windows.layout",
    "training.low_rank": "training.lowrank.fit",
    "training.monitor": "training.checks.monitor",
    "training.outcome": "training.checks.outcome",
    "training.regime": "training.checks.regime",
    "training.temperature": "training.estimators.pt",
    "training.tmc": "training.estimators.tethered",
    "training.trajectory": "training.estimators.ptt",
    "training.windowed": "training.windows.weighing",
}
"""Each former module, and those that hold its names now."""


def forward(module: str) -> Callable[[str], Any]:
    """The `__getattr__` with which a former module re-exports its names."""

    def find(name: str) -> Any:
        if name == "__all__" or not name.startswith("_"):
            homes = MOVED[module.removeprefix("rbmjax.")].split()
            names = {
                k: x for home in homes for k, x in vars(import_module(f"rbmjax.{home}")).items()
            }
            names["__all__"] = [x for x in names if not x.startswith("_")]
            if name in names:
                return names[name]
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return find


class _FormerModules(MetaPathFinder, Loader):
    """Python asks it last, so it never hides a file."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        return ModuleSpec(name, self) if package == "rbmjax" and rest in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = forward(module.__name__)


sys.meta_path.append(_FormerModules())
