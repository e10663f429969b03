"""Pixels and where they lie: tags, cameras, height and orthomosaics."""
