"""Field boundaries, their grids, and each image's share of the ground."""
