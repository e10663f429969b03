"""The pipeline: from imagery and fields to a farm's GeoPackage."""
