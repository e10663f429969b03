"""Training the leaf counters for side views of one plant."""
