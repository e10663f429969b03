"""Translations. English is the source text; each `.po` file under `locale/zh` adds Simplified Chinese."""

import functools
from pathlib import Path
from typing import Literal

from babel.messages.pofile import read_po

Language = Literal["en", "zh"]


def translate(text: str, language: Language, /, **values: object) -> str:
    """The text in that language, with its `{placeholders}` filled from `values`."""
    template = catalogue(language).get(text, text)
    return template.format(**values) if values else template


@functools.cache
def catalogue(language: Language) -> dict[str, str]:
    messages = {}
    for path in sorted((Path(__file__).parent / "locale" / language).glob("*.po")):
        with path.open("rb") as file:
            messages |= {str(entry.id): str(entry.string) for entry in read_po(file) if entry.id and entry.string}
    return messages
