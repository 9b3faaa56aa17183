"""How like the data a set of samples is."""
