"""Sampling frames: finding one in a photo, and the ears inside it."""
