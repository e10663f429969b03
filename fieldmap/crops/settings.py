"""What users can say of a field's season: on the command line, in the boundary file or in a table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import parse_date, parse_number


@dataclass(frozen=True)
class Setting:
    name: str
    """As the option, with underscores: `ear_mass` is `--ear-mass`."""
    title: str
    parse: Callable[[Any], Any]
    """From what the user gave to a JSON value. A setting that names a file returns the file's content."""
    aliases: tuple[str, ...] = ()
    """Other column names for it."""
    unit: str = ""
    replaces: tuple[str, ...] = ()
    """Settings from an earlier run that this one overrules."""
    kind: Literal["text", "number", "date", "flag"] = "text"


def number(name: str, title: str, unit: str, limits: tuple[float, float], *aliases: str, **more: Any) -> Setting:
    def parse(given: Any) -> float:
        value = parse_number(given)
        if not limits[0] <= value <= limits[1]:
            raise FieldmapError(
                f"{title} of {value:g} {unit} is outside {limits[0]:g} to {limits[1]:g} {unit}. Check its unit."
            )
        return value

    return Setting(name, title, parse, aliases, unit, kind="number", **more)


def day(name: str, title: str, *aliases: str) -> Setting:
    return Setting(name, title, lambda given: parse_date(given).isoformat(), aliases, kind="date")


VARIETY = Setting("variety", "Variety", lambda given: str(given).strip(), ("cultivar", "品种"))
