"""The insides of the Gibbs and tethered kernels, with chains as columns."""
