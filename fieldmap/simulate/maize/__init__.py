"""Simulated maize, seen from the side and from the air."""
