"""How chains move: mixing times, and runs too short for equilibrium."""
