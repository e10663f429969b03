"""Fields and flights with known truth, for samples, tests and training."""
