"""Errors, units, palettes and translations: what every other part may use."""
