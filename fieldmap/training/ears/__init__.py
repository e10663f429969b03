"""Training the wheat ear detector."""
