"""One-call jobs that join data, training, storage and progress, for notebooks and commands."""

from rbmjax.runs.demonstration import Demo, demo
from rbmjax.runs.equilibrium import evaluate, profile, sample
from rbmjax.runs.reporting import Report, write_report
from rbmjax.runs.training import train

__all__ = ["Demo", "Report", "demo", "evaluate", "profile", "sample", "train", "write_report"]
