"""ln Z and weighted samples by annealing from a mixture that has a component in every mode."""

from rbmjax.analysis.equilibrium.annealing.config import BUDGET, QUICK, AnnealingConfig
from rbmjax.analysis.equilibrium.annealing.passes import forward
from rbmjax.analysis.equilibrium.annealing.result import Annealed, AnnealingChecks
from rbmjax.analysis.equilibrium.annealing.start import anneal

__all__ = ["BUDGET", "QUICK", "Annealed", "AnnealingChecks", "AnnealingConfig", "anneal", "forward"]
