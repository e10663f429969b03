"""Translations. English is the source text; each `.po` file under `locale/zh` adds Simplified Chinese."""

import functools
import re
import string
from pathlib import Path
from typing import Literal

from babel.messages.pofile import read_po

Language = Literal["en", "zh"]
LONGEST_MESSAGE = 2000
FEWEST_LETTERS = 4
"""An entry with fewer, such as "{low} to {high}", would match almost anything."""
_SENTENCE_END = re.compile(r"(?<=[.?]) ")
_VALUE = r"(?:(?!\. [A-Z]).)*?"  # it may be "No. 3", but never runs on into the next sentence


def translate(text: str, language: Language, /, **values: object) -> str:
    """The text in that language, with its `{placeholders}` filled from `values`."""
    template = catalogue(language).get(text, text)
    return template.format(**values) if values else template


@functools.cache
def catalogue(language: Language) -> dict[str, str]:
    messages: dict[str, str] = {}
    for path in sorted((Path(__file__).parent / "locale" / language).glob("*.po")):
        with path.open("rb") as file:
            messages |= {str(entry.id): str(entry.string) for entry in read_po(file) if entry.id and entry.string}
    return messages


def translate_message(message: str, language: Language) -> str:
    """Translate sentences whose values are already filled in, such as an error or the reason for skipping a photo.

    They are matched against the entries of the catalogue. Whatever matches none stays in English.
    """
    if language == "en" or len(message) > LONGEST_MESSAGE:
        return message
    sentences, translated = _SENTENCE_END.split(message), []
    while sentences:
        # An entry may span several sentences, and a value may hold a full stop, so the shortest run that fits is taken.
        runs = ((count, _match(" ".join(sentences[:count]), language)) for count in range(1, len(sentences) + 1))
        count, text = next(((count, text) for count, text in runs if text), (1, f"{sentences[0]} "))
        translated.append(text)
        del sentences[:count]
    return "".join(translated).strip()


@functools.lru_cache(maxsize=4096)
def _match(text: str, language: Language) -> str | None:
    if text in catalogue(language):
        return catalogue(language)[text]
    for pattern, template in _patterns(language):
        if found := pattern.fullmatch(text):
            values = {
                name: translate_message(value, language) if name.startswith("text") else value
                for name, value in found.groupdict().items()
            }
            return template.format(**values)
    subject, _, rest = text.partition(": ")  # such as a file's name, before the reason for skipping it
    if rest and (translated := _match(rest, language)):
        return (_match(f"{subject}:", language) or f"{subject}: ") + translated
    return None


@functools.cache
def _patterns(language: Language) -> list[tuple[re.Pattern[str], str]]:
    """The entries with placeholders, the most telling first. A value named `text...` is itself translated."""
    found = []
    for source, template in catalogue(language).items():
        parts = [(words, name) for words, name, *_ in string.Formatter().parse(source)]
        names = [name for _, name in parts if name]
        letters = sum(letter.isalpha() for words, _ in parts for letter in words)
        if letters >= FEWEST_LETTERS and 0 < len(names) == len(set(names)):
            pattern = "".join(re.escape(words) + (f"(?P<{name}>{_VALUE})" if name else "") for words, name in parts)
            found.append((letters, re.compile(pattern, re.DOTALL), re.sub(r":[^{}]*}", "}", template)))
    return [(pattern, template) for _, pattern, template in sorted(found, key=lambda entry: -entry[0])]
