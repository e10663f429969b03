"""The user's checks and measurements. They are only ever added to, or set aside."""

import datetime
import json

from fieldmap.core.layers import Rows
from fieldmap.core.values import name_key
from fieldmap.store.store import Store
from fieldmap.store.tables import ANSWERS, CHECKS, MEASUREMENTS

_CHECK_COLUMNS = [column.name for column in CHECKS.columns if column.name != "picture"]


def now() -> str:
    return datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")


def checks_of(store: Store, **where: object) -> list[Rows]:
    """Checks without their pictures, in the order drawn.

    Each gains "answered", and "answer": the latest marks, or None if there are none or the user could not tell.
    """
    if not store.has(CHECKS.name):
        return []
    checks = store.records(CHECKS.name, ["fid", "geometry", *_CHECK_COLUMNS], None, **where)
    answers = {
        row["check_id"]: row["marks"] for row in store.records(ANSWERS.name, check_id=[one["fid"] for one in checks])
    }
    return [
        check | {"answered": check["fid"] in answers, "answer": json.loads(answers.get(check["fid"]) or "null")}
        for check in checks
    ]


def measurements_of(store: Store, field_id: int, season: str, variety: str | None) -> list[Rows]:
    """Those in force for the field, and those made for its variety as a whole."""
    if not store.has(MEASUREMENTS.name):
        return []
    own, general = (
        store.records(MEASUREMENTS.name, field_id=of, season=season, withdrawn=False) for of in (field_id, None)
    )
    return own + [row for row in general if same_variety(row["variety"], variety)]


def same_variety(one: str | None, other: str | None) -> bool:
    return bool(one and other and name_key(one).replace(" ", "") == name_key(other).replace(" ", ""))
