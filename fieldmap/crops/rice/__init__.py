"""Rice."""
