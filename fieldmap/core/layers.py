"""How a layer is declared. The store, the dashboard and every export read these declarations."""

from dataclasses import dataclass
from typing import Any, Literal

Rows = dict[str, Any]
"""A layer's values by column: an array or list for each, and shapely geometries under "geometry"."""


@dataclass(frozen=True)
class Column:
    name: str
    kind: Literal["REAL", "INTEGER", "BOOLEAN", "TEXT", "DATE", "BLOB"]
    description: str
    unit: str = ""


@dataclass(frozen=True)
class Theme:
    """One way to colour a layer. The classes are fixed, so that flights can be compared by eye.

    Numbers fall into `len(breaks) + 1` classes; text takes the colour of its place in `categories`.
    """

    column: str
    title: str
    colours: tuple[str, ...]
    breaks: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    unit: str = ""


@dataclass(frozen=True)
class Layer:
    name: str
    description: str
    geometry: Literal["MultiPolygon", "Point"] | None
    columns: tuple[Column, ...]
    themes: tuple[Theme, ...] = ()
    """The first is the layer's default style."""


RESULT_KEY = (
    Column("flight", "TEXT", "Name of the flight"),
    Column("field", "TEXT", "Name of the field"),
    Column("field_id", "INTEGER", "The field's number, which survives renaming"),
)
MEASURED = Column("measured", "BOOLEAN", "True where the cell was photographed, false where it is interpolated")


def with_interval(name: str, description: str, unit: str) -> tuple[Column, Column, Column]:
    """An estimate's column and the two ends of its interval."""
    return (
        Column(name, "REAL", description, unit),
        Column(f"{name}_low", "REAL", f"{description}: lower end of the 95% interval", unit),
        Column(f"{name}_high", "REAL", f"{description}: upper end of the 95% interval", unit),
    )
