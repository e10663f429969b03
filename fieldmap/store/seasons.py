"""Seasons: one planting of a crop in a field, named by its year. Another in the same year is "2026 (2)"."""

import datetime
import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from fieldmap.store.fields import unused_name
from fieldmap.store.store import Store
from fieldmap.store.tables import FLIGHT_FIELDS, FLIGHTS, SEASONS

PLANTING_GAP_DAYS = 60
"""Flights further apart show different plantings, such as early and late rice. No crop can be counted for so long."""


class Calendar:
    """Which season a flight on one day belongs to, in each field. With no store it is the first of its year."""

    def __init__(self, store: Store | None, day: datetime.date) -> None:
        self._day = day
        self._flown: dict[tuple[int | None, str], set[str]] = defaultdict(set)
        self._near: dict[tuple[int | None, str], dict[str, None]] = defaultdict(dict)
        """The seasons flown within the gap, nearest first. The field None stands for the whole farm."""
        if store is None:
            return
        dates = {row["flight"]: row["date"] for row in store.records(FLIGHTS.name, ["flight", "date"])}
        rows = store.records(FLIGHT_FIELDS.name, ["flight", "field_id", "crop", "season"])
        gaps = [days_apart(dates[row["flight"]], row["season"], day.isoformat(), str(day.year)) for row in rows]
        for gap, row in sorted(zip(gaps, rows, strict=True), key=lambda pair: pair[0]):
            self._flown[row["field_id"], row["crop"]].add(row["season"])
            if gap <= PLANTING_GAP_DAYS:
                for field_id in (row["field_id"], None):
                    self._near[field_id, row["crop"]][row["season"]] = None

    def season(self, field_id: int | None, crop: str) -> str:
        """That of the field's nearest flight, or else of the farm's, or else a new one. None is a new field."""
        past = self._flown[field_id, crop]
        farms = (season for season in self._near[None, crop] if season not in past)
        return next(iter([*self._near[field_id, crop], *farms]), unused_name(str(self._day.year), past))


def days_apart(date: str | None, season: str, other_date: str | None, other_season: str) -> float:
    """Between two flights. One with no date is as far as one planting allows from all others of its year."""
    if date and other_date:
        return abs((datetime.date.fromisoformat(date) - datetime.date.fromisoformat(other_date)).days)
    return PLANTING_GAP_DAYS if season[:4] == other_season[:4] else float("inf")


def settings_in(store: Store, field_id: int, crop: str, season: str) -> dict[str, Any] | None:
    """None if the field is not known to grow that crop then."""
    found = store.rows(SEASONS.name, ["settings"], field_id=field_id, crop=crop, season=season)["settings"]
    return json.loads(found[0]) if found else None


def put_season(store: Store, field_id: int, crop: str, season: str, settings: Mapping[str, Any]) -> None:
    key = {"field_id": field_id, "crop": crop, "season": season}
    store.delete(SEASONS.name, **key)
    store.add(SEASONS.name, settings=json.dumps(settings, ensure_ascii=False), **key)
