"""Pot trials: how leaves appear in groups of plants that are watered differently."""
