"""The life of a training run: its settings, budget, journal, checkpoints, signals and hosts."""

from rbmjax.released import forward

__getattr__ = forward(__name__)
