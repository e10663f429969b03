"""Finding, in the source, the English that can reach a page."""

import ast
import re
from pathlib import Path

import fieldmap

PACKAGE = Path(fieldmap.__file__).parent
SHOWN = ("core", "crops", "dashboard", "export", "fields", "imagery", "models", "planning", "store", "survey")
TERMINAL_ONLY = (
    "crops/maize/trial",
    "crops/maize/side.py",
    "dashboard/server",
    "dashboard/site.py",
    "planning/replant/settings.py",  # the form keeps within its limits
    "survey/count_",
    "survey/loose.py",
    "survey/trial.py",
)
VALUE = "§"
"""Stands for each value of an f-string."""


def _trees(folders, skipped=()):
    for path in sorted(path for folder in folders for path in (PACKAGE / folder).rglob("*.py")):
        if not path.relative_to(PACKAGE).as_posix().startswith(skipped):
            yield ast.parse(path.read_text("utf-8"))


def _texts(node):
    """Each string under the node, docstrings aside."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else VALUE for part in node.values)
    elif isinstance(node, ast.Constant):
        yield from [node.value] if isinstance(node.value, str) else []
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        for child in ast.iter_child_nodes(node):
            yield from _texts(child)


def page_texts():
    """What the pages pass to `t`, and their templates to `say`."""
    calls = (node for tree in _trees(["dashboard"]) for node in ast.walk(tree) if isinstance(node, ast.Call))
    first = [call.args[0] for call in calls if getattr(call.func, "id", "") == "t"]
    found = [argument.value for argument in first if isinstance(argument, ast.Constant)]
    for template in sorted((PACKAGE / "dashboard" / "templates").iterdir()):
        found += re.findall(r'\bsay\("(.*?)"\)', template.read_text("utf-8"))
    return list(dict.fromkeys(found))


def messages():
    """Every string that reads as whole sentences: errors, notes, and reasons for skipping a photo."""
    texts = (re.sub("%[sd]", VALUE, text.strip()) for tree in _trees(SHOWN, TERMINAL_ONLY) for text in _texts(tree))
    whole = re.compile(rf"[A-Z'{VALUE}-].* [a-z]+ .*(\.|\. {VALUE}+|\.{VALUE}+)")
    return list(dict.fromkeys(text.replace(f".{VALUE}", ".") for text in texts if whole.fullmatch(text)))
