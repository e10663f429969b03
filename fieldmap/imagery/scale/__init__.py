"""How far each camera was from the counted surface, and which way it really faced."""
