"""Writes docs/commands.md from the commands themselves: `python -m tests.docs.commands`."""

import inspect

import typer

from fieldmap.cli.main import app
from tests.docs.pages import ROOT

PAGE = ROOT / "docs" / "commands.md"
INTRODUCTION = """# Commands

<!-- Written by `python -m tests.docs.commands`. Change the commands' help, not this page. -->

`fieldmap COMMAND --help` prints the same. Results go to standard output, and progress and errors to standard error. A
failure exits with a status other than 0, and says what to do. [Python](python.md) can do the same.
"""


def commands(group=None, name="fieldmap"):
    """Each command, by what is typed to run it."""
    group = group or typer.main.get_command(app)
    found = {}
    for word in group.list_commands(None):
        command = group.commands[word]
        found |= commands(command, f"{name} {word}") if hasattr(command, "commands") else {f"{name} {word}": command}
    return found


def _row(parameter, command):
    typed, text = parameter.get_help_record(typer.Context(command))
    if parameter.param_type_name == "argument":
        typed = (parameter.metavar or parameter.name).removesuffix("...") + "..." * (parameter.nargs != 1)
    cells = (f"`{typed}`", " ".join(text.split()).replace("<", "\\<"))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def page():
    lines = [INTRODUCTION, "| Command | Job |", "|---|---|"]
    for name, command in commands().items():
        lines.append(f"| [`{name}`](#{name.replace(' ', '-')}) | {inspect.cleandoc(command.help).splitlines()[0]} |")
    for name, command in commands().items():
        lines += ["", f"## {name}", "", inspect.cleandoc(command.help), "", "| Give | Meaning |", "|---|---|"]
        lines += [_row(parameter, command) for parameter in command.params if not parameter.hidden]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
