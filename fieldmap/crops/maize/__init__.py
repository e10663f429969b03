"""Maize: plants and their leaves, and how far the leaves lag behind what is expected."""
