"""Every text that an export can show has its Chinese."""

import ast
import string
from pathlib import Path

import pytest

import fieldmap
from fieldmap import crops
from fieldmap.core import figures, themes
from fieldmap.core.language import catalogue
from fieldmap.crops.wheat import derive as wheat
from fieldmap.export import selection, spreadsheets, wording
from fieldmap.export.key import describe
from fieldmap.export.report import pdf
from fieldmap.planning.replant.layers import ZONES
from fieldmap.store.tables import FIELDS, LEFT_OUT, PHOTOS, summary_layer
from fieldmap.survey import derive

PACKAGE = Path(fieldmap.__file__).parent
LAYERS = [
    *(layer for crop in crops.NAMES for layer in crops.layers_of(crop)),
    *(summary_layer(crops.summary_of(crop)) for crop in crops.NAMES),
    *(FIELDS, LEFT_OUT, PHOTOS, selection.PROVENANCE, ZONES),
]
COLUMNS = [*(column for layer in LAYERS for column in layer.columns), *spreadsheets.LONLAT, *spreadsheets.PROJECTED]


def declared_texts():
    shown = [theme for layer in LAYERS for theme in layer.themes]
    shown += (theme for crop in crops.NAMES for theme in crops.summary_themes_of(crop))
    yield from (text for layer in LAYERS for text in (layer.name, layer.description))
    yield from (text for theme in shown for text in (theme.title, theme.unit, *theme.categories))
    yield from (column.description for column in COLUMNS if not column.name.endswith(("_low", "_high")))
    yield from (column.unit for column in COLUMNS)
    yield from (*crops.NAMES, themes.NO_VALUE_LABEL, themes.INTERPOLATED_LABEL, wording.INTERPOLATED, wording.TOGETHER)
    yield wording.OVERLAPPING
    for notes in (wheat, derive):
        yield from (text for name, text in vars(notes).items() if name.isupper() and str(text).endswith("."))
    for texts in (
        figures.CAUSES,
        figures.REMEDIES,
        wording.MARKS,
        wording.SHORT_MARKS,
        wording.VERDICTS,
        wording.SCALE_SOURCES,
        pdf.TEXTS,
    ):
        yield from texts.values()


def said_texts():
    for path in (*(PACKAGE / "export").rglob("*.py"), PACKAGE / "core" / "figures.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("job.say", "translate"):
                yield from (argument.value for argument in node.args[:1] if isinstance(argument, ast.Constant))
    page = (PACKAGE / "export" / "templates" / "map.html").read_text("utf-8")
    yield from (call.partition('"')[0] for call in page.split('say("')[1:])


@pytest.mark.parametrize("texts", [declared_texts, said_texts])
def test_every_text_is_translated_with_its_placeholders(texts):
    def placeholders(text):
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    wanted, known = set(texts()) - {"", "%", "°"}, catalogue("zh")
    assert sorted(wanted - set(known)) == []
    assert [text for text in wanted if placeholders(text) != placeholders(known[text])] == []


def test_the_ends_of_intervals_are_described_in_chinese():
    ends = [column for column in COLUMNS if column.name.endswith(("_low", "_high"))]
    assert {describe(column, "zh")[-7:] for column in ends} == {"95%区间下限", "95%区间上限"}
