"""Interpolation and intervals."""
