"""The farm's GeoPackage. Nothing else writes to it."""
