"""Where the mass lies: the components and clusters of data, and the modes of a model."""
