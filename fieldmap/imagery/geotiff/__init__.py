"""Georeferenced rasters: orthomosaics and terrain models."""
