"""What can be measured on a trained RBM."""

from rbmjax.analysis.equilibrium import Samples, average, profile, sample

__all__ = ["Samples", "average", "profile", "sample"]
