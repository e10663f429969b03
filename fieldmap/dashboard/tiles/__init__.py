"""Map tiles, drawn on request from the store."""
