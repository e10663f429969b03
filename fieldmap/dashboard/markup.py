"""HTML from templates. Values are escaped, so a name from a file stays text."""

import functools
from pathlib import Path
from typing import Any

import jinja2

from fieldmap.core.language import Language, translate

STATIC = Path(__file__).parent / "static"
_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("fieldmap.dashboard"), autoescape=True, auto_reload=False)


def render(template: str, language: Language, /, **values: Any) -> str:
    words = functools.partial(_translate, language)
    return _TEMPLATES.get_template(f"{template}.html").render(values, t=words, language=language)


def _translate(language: Language, text: str) -> str:
    return translate(text, language)
