"""The one-call functions that `import rbmjax` offers, and on which the commands rest."""

from rbmjax.jobs.classify import Classification, classify
from rbmjax.jobs.couplings import couplings
from rbmjax.jobs.demo import Demo, demo
from rbmjax.jobs.evaluate import evaluate
from rbmjax.jobs.export import export
from rbmjax.jobs.free_energies import free_energies
from rbmjax.jobs.impute import impute
from rbmjax.jobs.mixing import mixing
from rbmjax.jobs.plot import plot
from rbmjax.jobs.profile import profile
from rbmjax.jobs.read_units import read_units
from rbmjax.jobs.sample import sample
from rbmjax.jobs.scan import scan
from rbmjax.jobs.score import score
from rbmjax.jobs.spectrum import spectrum
from rbmjax.jobs.train import train
from rbmjax.jobs.train_ensemble import Member, train_ensemble
from rbmjax.jobs.train_low_rank import LowRank, train_low_rank
from rbmjax.jobs.write_report import Report, write_report

__all__ = [
    "Classification",
    "Demo",
    "LowRank",
    "Member",
    "Report",
    "classify",
    "couplings",
    "demo",
    "evaluate",
    "export",
    "free_energies",
    "impute",
    "mixing",
    "plot",
    "profile",
    "read_units",
    "sample",
    "scan",
    "score",
    "spectrum",
    "train",
    "train_ensemble",
    "train_low_rank",
    "write_report",
]
