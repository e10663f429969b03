import re
import string

import pytest

from fieldmap import crops
from fieldmap.core.language import catalogue, translate_message
from fieldmap.dashboard.pages.export import SYSTEMS
from fieldmap.dashboard.pages.plan import NUMBERS
from fieldmap.dashboard.pages.shell import PAGES
from fieldmap.dashboard.parts.figures import headline
from fieldmap.dashboard.parts.measurements import KINDS, TITLES
from fieldmap.export.export import FORMATS
from fieldmap.survey.seasons import settings_of
from tests.dashboard.sentences import messages, page_texts


def test_every_text_of_the_pages_is_translated():
    settings = [setting.title for crop in crops.NAMES for setting in settings_of(crops.get_crop(crop))]
    figures = [figure.title for crop in crops.NAMES for figure in headline(crop)]
    tables = [*SYSTEMS.values(), *FORMATS.values(), *NUMBERS.values(), *(title for title, _ in PAGES.values())]
    measured = [*TITLES.values(), *(text for texts in KINDS.values() for text in texts)]
    assert len(page_texts()) > 200
    assert [
        text for text in (*page_texts(), *settings, *figures, *tables, *measured) if text not in catalogue("zh")
    ] == []


def test_every_message_that_can_reach_a_page_is_translated():
    """If this fails, add each sentence that it lists to core/locale/zh/messages.po."""
    found = [text for text in messages() if text not in catalogue("zh")]
    assert len(found) > 150
    translated = [translate_message(text, "zh") for text in found]
    assert [text for text in translated if re.search(r"(?<![a-z])(?!fieldmap)[A-Za-z]+ [a-z]+[ .,]", text)] == []


def test_a_translation_has_the_placeholders_of_its_source():
    def names(text):
        return {name for _, name, *_ in string.Formatter().parse(text) if name}

    assert [source for source, text in catalogue("zh").items() if names(source) != names(text)] == []


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            "Field 'Yield': Ear mass of 14 g is outside 0.1 to 6 g. Check its unit.",
            "地块“Yield”：穗粒重为 14 克，超出了 0.1 至 6 克的范围。请检查单位。",
        ),
        ("Another field is already named 'No. 3 {x}'.", "已有地块名为“No. 3 {x}”。"),
        ("Nobody wrote this. The photo is blurred. a.jpg is empty.", "Nobody wrote this. 照片模糊。a.jpg 是空文件。"),
    ],
)
def test_a_message_keeps_its_values(message, expected):
    assert translate_message(message, "zh") == expected
    assert translate_message(message, "en") == message
