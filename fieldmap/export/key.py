"""The key to the columns, and their ten-character names in a Shapefile."""

import itertools
import re
from collections.abc import Sequence

from fieldmap.core.language import Language, translate
from fieldmap.core.layers import Column, Layer
from fieldmap.export.table import Table, cut

KEY = Layer(
    "columns",
    "What each column means",
    None,
    tuple(Column(name, "TEXT", "") for name in ("layer", "column", "shapefile_name", "unit", "description")),
)
_LONGEST_BYTES = 10
_ENDS = {"low": "_lo", "high": "_hi", "raw": "_rw"}


def key_table(tables: Sequence[Table], language: Language) -> Table:
    rows = [
        {
            "layer": table.layer.name,
            "column": column.name,
            "shapefile_name": short,
            "unit": translate(column.unit, language) or None,
            "description": describe(column, language),
        }
        for table in tables
        for column, short in zip(table.layer.columns, short_names(table.names), strict=True)
    ]
    return Table.of(KEY, rows)


def describe(column: Column, language: Language) -> str:
    """An interval's ends are their estimate's description and a phrase, each translated on its own."""
    if column.name.rpartition("_")[2] in ("low", "high") and ": " in column.description:
        estimate, _, end = column.description.rpartition(": ")
        return translate(f"{{figure}}: {end}", language, figure=translate(estimate, language))
    return translate(column.description, language)


def short_names(names: Sequence[str]) -> list[str]:
    """Each depends on its own name alone, unless the user's attributes clash; then the later one is numbered."""
    taken: set[str] = set()
    results = []
    for short in map(_shorten, names):
        numbered = (f"{cut(short, _LONGEST_BYTES - len(str(n)) - 1)}_{n}" for n in itertools.count(2))
        results.append(next(option for option in itertools.chain([short], numbered) if option.lower() not in taken))
        taken.add(results[-1].lower())
    return results


def _shorten(name: str) -> str:
    name = re.sub(r"\W", "_", name) or "_"
    stem, _, end = name.rpartition("_")
    if len(name.encode()) <= _LONGEST_BYTES or end not in _ENDS:
        return cut(name, _LONGEST_BYTES)
    room = _LONGEST_BYTES - len(_ENDS[end])
    without_vowels = re.sub(r"(?<=[a-z])[aeiou](?=[a-z])", "", stem)
    options = (stem, stem.replace("_", ""), cut(without_vowels.replace("_", ""), room))
    return next(option for option in options if len(option.encode()) <= room) + _ENDS[end]
