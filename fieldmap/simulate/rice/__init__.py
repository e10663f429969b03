"""Paddies with known truth: where the hills stand, how they look, and a sample flight."""
