"""What the manual points to exists: pages, headings, commands, options, files and Python names."""

import pkgutil
import re
from urllib.parse import unquote

import pytest

from tests.docs import commands
from tests.docs.pages import PAGES, ROOT, anchors, blocks, links, shell_lines, tokens

COMMANDS = commands.commands()


def inline_code(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def target(page, link):
    return ((ROOT / page).parent / unquote(link.partition("#")[0] or (ROOT / page).name)).resolve()


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for link in (link for link in links(page) if "://" not in link):
        assert target(page, link).exists(), link
        assert "#" not in link or unquote(link.partition("#")[2]) in anchors(target(page, link)), link


@pytest.mark.parametrize("page", PAGES)
def test_commands_and_their_options_exist(page):
    lines = [line for label, text in blocks(page) if "python" not in label for line in shell_lines(text)]
    for line in (line.partition(" #")[0] for line in lines + inline_code(page) if re.match("fieldmap [a-z]", line)):
        words = re.match(r"fieldmap(?: [a-z]+){1,2}", line)[0]
        meant = [command for name, command in COMMANDS.items() if words.startswith(name) or name.startswith(words)]
        assert meant, line
        known = {name for command in meant for one in command.params for name in one.opts + one.secondary_opts}
        assert set(re.findall(r"(?<![\w-])--[\w-]+", line)) <= known | {"--help"}, line


@pytest.mark.parametrize("page", PAGES)
def test_files_and_python_names_exist(page):
    for code in inline_code(page):
        if re.fullmatch(r"fieldmap(\.\w+)+", code):
            pkgutil.resolve_name(code)
        for path in re.findall(r"(?<![\w/])(?:fieldmap|benchmarks|tests)/[\w/.-]+", code):
            assert (ROOT / path).exists() or re.search("[A-Z]{3}", path), code


def test_the_index_lists_every_page():
    listed = {target("docs/README.md", link) for link in links("docs/README.md")}
    assert [path.name for path in (ROOT / "docs").glob("*.md") if path.resolve() not in listed] == ["README.md"]


def test_both_readmes_give_the_same_commands_and_figures():
    def facts(page):
        typed = [line.partition(" #")[0].strip() for _, text in blocks(page) for line in shell_lines(text)]
        rows = [line for line in (ROOT / page).read_text("utf-8").splitlines() if line.startswith("|")]
        return typed, [sorted(re.findall(r"\d+(?:\.\d+)?", row)) for row in rows]

    assert facts("README.zh-CN.md") == facts("README.md")


def test_the_commands_page_says_what_help_says():
    assert commands.PAGE.read_text("utf-8") == commands.page(), "run: python -m tests.docs.commands"


def test_every_option_has_help():
    assert [(name, one.name) for name, command in COMMANDS.items() for one in command.params if not one.help] == []
