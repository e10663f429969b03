"""Colouring values by a `Theme`, and its legend. Every map of a layer uses these, so that they all agree."""

import itertools
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.figures import Units, shown_unit
from fieldmap.core.language import Language, translate
from fieldmap.core.layers import Theme

NO_VALUE = "#d9d9d9"
NO_VALUE_LABEL = "No value"
INTERPOLATED_LABEL = "Hatched: interpolated, not photographed"


def classify(theme: Theme, values: Any) -> Array:
    """Each value's place in `theme.colours`, or -1 if it is missing. A value on a break takes the class below."""
    if theme.categories:
        places = {category: place for place, category in enumerate(theme.categories)}
        return np.array([places.get(value, -1) for value in values], int)
    numbers = np.array(values, float)
    return np.where(np.isnan(numbers), -1, np.searchsorted(theme.breaks, numbers))


def colours(theme: Theme, values: Any) -> Array:
    """Each value's colour, as "#rrggbb"."""
    return np.array([*theme.colours, NO_VALUE], object)[classify(theme, values)]


def legend(theme: Theme, language: Language = "en", units: Units = "ha") -> list[tuple[str, str]]:
    """The colour and label of each class, and last of missing values: `classify`'s results index this list."""
    if theme.categories:
        labels = [translate(category, language) for category in theme.categories]
    else:
        factor, _ = shown_unit(theme.unit, language, units)
        breaks = [f"{value * factor:.4g}" for value in theme.breaks]
        labels = [f"≤ {breaks[0]}", *(f"{a}–{b}" for a, b in itertools.pairwise(breaks)), f"> {breaks[-1]}"]
    return [*zip(theme.colours, labels, strict=True), (NO_VALUE, translate(NO_VALUE_LABEL, language))]


def legend_title(theme: Theme, language: Language = "en", units: Units = "ha") -> str:
    title, (_, unit) = translate(theme.title, language), shown_unit(theme.unit, language, units)
    return f"{title} ({unit})" if unit else title
