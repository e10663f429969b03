"""Labelled photos, read from the files that labelling tools and public data sets have."""

from fieldmap.training.labels.photos import LabelledPhoto, read_labelled

__all__ = ["LabelledPhoto", "read_labelled"]
