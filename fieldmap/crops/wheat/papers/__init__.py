"""Running the detectors of the two wheat papers. Each module is named after its card's `method`."""
