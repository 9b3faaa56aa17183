"""Ways to bring a model to equilibrium, and ln Z, samples and profiles from them."""

from rbmjax.released import forward

__getattr__ = forward(__name__)
