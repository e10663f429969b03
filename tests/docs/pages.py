"""The README files and the manual, parsed."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [path.relative_to(ROOT).as_posix() for pattern in ("*.md", "docs/*.md") for path in sorted(ROOT.glob(pattern))]


def tokens(page):
    """Each block, and what is inside it."""
    for block in MarkdownIt("commonmark").enable("table").parse((ROOT / page).read_text("utf-8")):
        yield block
        yield from block.children or ()


def blocks(page):
    """Each fenced block's label, as words, and its text."""
    return [(token.info.split(), token.content) for token in tokens(page) if token.type == "fence"]


def shell_lines(text):
    return [line for line in text.replace(" \\\n", " ").splitlines() if line.strip() and not line.startswith("#")]


def links(page):
    found = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    return [str(link) for link in found if link]


def anchors(page):
    """As GitHub makes them from headings."""
    found = list(tokens(page))
    headings = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
