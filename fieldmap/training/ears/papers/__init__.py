"""The detectors of the two wheat papers, and their training."""
