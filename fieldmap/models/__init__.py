"""Running trained networks, without torch."""
