"""Each field's crop and settings: from the command, a table, the boundary file or the store, in that order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fieldmap.core.errors import FieldmapError
from fieldmap.core.values import column_key, is_missing, name_key
from fieldmap.crops import crop_name, get_crop
from fieldmap.crops.base import Crop, Settings
from fieldmap.crops.settings import VARIETY, Setting
from fieldmap.fields.boundaries.outline import NAME_COLUMNS
from fieldmap.fields.field import Field

CROP_COLUMNS = ("crop", "作物", "作物类型", "作物名称")


def with_table(fields: Sequence[Field], path: Path) -> list[Field]:
    """The fields, with a table's columns laid over their attributes."""
    from fieldmap.core.tables import read_table

    table = read_table(path, {"field": NAME_COLUMNS})
    names = [name_key(name) for name in table.text("field")]
    known = {name_key(field.name) for field in fields}
    rows: dict[str, int] = {}
    for row, name in enumerate(names):
        if name not in known or rows.setdefault(name, row) != row:
            problem = "is listed twice" if name in known else "is not in the boundary file"
            line = table.lines[row]
            raise FieldmapError(f"{path}, line {line}: the field '{table.text('field')[row]}' {problem}. Correct it.")
    results = []
    for field in fields:
        if (at := rows.get(name_key(field.name))) is not None:
            given = {header: column[at] for header, column in table.others.items() if not is_missing(column[at])}
            keys = set(map(column_key, given))
            kept = {key: value for key, value in field.attributes.items() if column_key(key) not in keys}
            field = replace(field, attributes=given | kept)
        results.append(field)
    return results


def stated_crop(field: Field) -> str | None:
    """What the field's attributes call its crop."""
    value = _attribute(field, CROP_COLUMNS)
    return None if value is None else str(value)


def choose_crop(field: Field, given: str | None, stored: Sequence[str]) -> Crop | None:
    """None if it is not known, or is one that fieldmap does not map."""
    if given:
        return get_crop(given)
    if stated := stated_crop(field):
        return get_crop(stated) if crop_name(stated) else None
    return get_crop(stored[0]) if len(stored) == 1 else None


def settings_of(crop: Crop) -> tuple[Setting, ...]:
    return (VARIETY, *(setting for setting in crop.settings if setting != VARIETY))


def from_attributes(crop: Crop, field: Field, folders: Sequence[Path]) -> dict[str, Any]:
    """The settings in the field's attributes. A file that they name is looked for in `folders`."""
    stated = stated_crop(field)
    if stated and crop_name(stated) != crop.name:  # they describe another season
        return {}
    given = {}
    for setting in settings_of(crop):
        value = _attribute(field, (setting.name, *setting.aliases))
        if value is not None and setting.unit == "file":
            options = [folder / str(value) for folder in folders] or [Path(str(value))]
            value = next((path for path in options if path.exists()), options[0])
        if value != 0:  # a Shapefile's empty number
            given[setting.name] = value
    try:
        return parse_settings(crop, given)
    except FieldmapError as error:
        raise FieldmapError(f"Field '{field.name}': {error}") from error


def parse_settings(crop: Crop, given: Mapping[str, Any]) -> dict[str, Any]:
    """The crop's own settings among those given, checked and as JSON."""
    return {
        setting.name: setting.parse(Path(given[setting.name]) if setting.unit == "file" else given[setting.name])
        for setting in settings_of(crop)
        if given.get(setting.name) is not None
    }


def merge(crop: Crop, *layers: Settings) -> dict[str, Any]:
    """Later settings overrule earlier ones."""
    merged: dict[str, Any] = {}
    for layer in layers:
        overruled = {name for setting in crop.settings if setting.name in layer for name in setting.replaces}
        merged = {name: value for name, value in merged.items() if name not in overruled} | dict(layer)
    crop.check(merged)
    return merged


def _attribute(field: Field, names: Sequence[str]) -> Any:
    # A Shapefile cuts column names to ten characters.
    keys = {column_key(name) for name in names} | {column_key(name[:10]) for name in names}
    values = (value for key, value in field.attributes.items() if column_key(key) in keys)
    return next((value for value in values if not is_missing(value)), None)
