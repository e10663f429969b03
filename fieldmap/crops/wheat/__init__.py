"""Wheat: ears per square metre, and yield as ears times ear mass."""
