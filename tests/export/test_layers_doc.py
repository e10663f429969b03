"""docs/layers.md lists what the code declares. To rewrite its list: python -m tests.export.test_layers_doc"""

import importlib
import re
from pathlib import Path

import fieldmap
from fieldmap import crops
from fieldmap.core import themes
from fieldmap.core.figures import estimates
from fieldmap.core.layers import Layer
from fieldmap.export.key import short_names
from fieldmap.store.tables import summary_layer

PACKAGE = Path(fieldmap.__file__).parent
PAGE = PACKAGE.parent / "docs" / "layers.md"
MARK = "<!-- The rest is written by: python -m tests.export.test_layers_doc -->\n"


def declared():
    """Results first, then every other layer that a module declares."""
    layers = [summary_layer(column for crop in crops.NAMES for column in crops.summary_of(crop))]
    layers += (layer for crop in crops.NAMES for layer in crops.layers_of(crop))
    for path in sorted(PACKAGE.rglob("*.py")):
        if path.parent.name != "export" and re.search(r"^\w+ = Layer\(", path.read_text("utf-8"), re.MULTILINE):
            module = importlib.import_module(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts))
            layers += (value for value in vars(module).values() if isinstance(value, Layer))
    return dict.fromkeys(layers)


def section(layer):
    names = [column.name for column in layer.columns]
    short = {name: f"`{cut}`" for name, cut in zip(names, short_names(names), strict=True)}
    ranged = {column.name for column in estimates(layer.columns)}
    yield f"\n### `{layer.name}`\n\n{layer.description}. Geometry: {layer.geometry or 'none'}.\n"
    yield "| Column | Type | Unit | Meaning | In a Shapefile |\n|---|---|---|---|---|"
    for column in layer.columns:
        stem, _, end = column.name.rpartition("_")
        if not (stem in ranged and end in ("low", "high")):
            ends = ("", "_low", "_high") if column.name in ranged else ("",)
            cut = [short[column.name + end] for end in ends if len(column.name + end) > 10 and layer.geometry]
            name = f"`{column.name}`{' ±' * (column.name in ranged)}"
            yield f"| {name} | {column.kind.lower()} | {column.unit} | {column.description} | {', '.join(cut)} |"
    for number, theme in enumerate(layer.themes):
        classes = ", ".join(label for _, label in themes.legend(theme)[:-1])
        yield ("- " if number else "\nStyles:\n\n- ") + f"{themes.legend_title(theme)}: {classes}"


def expected():
    lines = (line for layer in declared() for line in section(layer))
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"


def test_the_page_is_in_step():
    assert PAGE.read_text("utf-8") == expected(), __doc__


if __name__ == "__main__":
    PAGE.write_text(expected(), "utf-8")
