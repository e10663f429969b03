"""The store's current replanting plan, read back."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shapely

from fieldmap.core.language import Language
from fieldmap.core.layers import Rows
from fieldmap.planning.replant.layers import AMOUNTS, DONE, PLAN, ZONES
from fieldmap.planning.replant.notes import notes
from fieldmap.planning.replant.settings import Settings
from fieldmap.planning.replant.ticks import same_crop
from fieldmap.store.fields import stored_fields
from fieldmap.store.opening import reading
from fieldmap.store.store import Store

if TYPE_CHECKING:
    from geopandas import GeoDataFrame


@dataclass(frozen=True)
class Shift:
    """One crew's day."""

    day: str
    crew: int
    zones: "GeoDataFrame"
    """In the order of the stops."""


@dataclass(frozen=True)
class Plan:
    settings: Settings
    zones: "GeoDataFrame"
    """`replant_zones`, by day, crew and stop, and then the rest by priority."""
    done: "GeoDataFrame"
    """This crop's ticks, from this plan and from earlier ones."""
    boundaries: dict[int, shapely.Geometry]
    """By `field_id`."""
    facts: dict[str, Any]
    outdated: bool
    """Whether the rice results have changed since, or a tick that the plan left out was taken back.

    Zones of a flight that was run again are gone.
    """

    def shifts(self) -> list[Shift]:
        return [Shift(day, int(crew), zones) for (day, crew), zones in self.zones.groupby(["day", "crew"])]

    def left_over(self) -> list[Rows]:
        """What does not fit, summed for each field and reason."""
        left = self.zones[~self.zones["status"].isin(["planned", "machine"]) & ~self.zones["done"]]
        sums = {name: (name, "sum") for name in AMOUNTS}
        groups = left.groupby(["field", "deadline", "status"], as_index=False).agg(zones=("zone", "size"), **sums)
        return groups.sort_values("open_m2", ascending=False).to_dict("records")

    def notes(self, language: Language = "en") -> list[str]:
        """The plan in a few sentences: what it saves, what does not fit, and what it cannot know."""
        return notes(self, language)


def read_plan(path: Path) -> Plan | None:
    with reading(path) as store:
        return load_plan(store) if store.has(PLAN.name) else None


def last_settings(path: Path) -> Settings:
    """Those of the store's plan, or the defaults. `Settings.lasting` drops those that hold for one plan only."""
    with reading(path) as store:
        stored = store.rows(PLAN.name)["settings"] if store.has(PLAN.name) else []
    return Settings.from_json(stored[0]) if stored else Settings()


def load_plan(store: Store) -> Plan:
    (entry,) = store.records(PLAN.name)
    facts, done = json.loads(entry["facts"]), store.read(DONE.name)
    zones = store.read(ZONES.name).sort_values(["day", "crew", "stop", "priority"], ignore_index=True)
    changed = facts["results"] != rice_results(store) or facts["zones"] != len(zones)
    return Plan(
        Settings.from_json(entry["settings"]),
        zones,
        done.loc[[same_crop(flown, facts["flown"]) for flown in done["flown"]]],
        {stored.id: stored.field.boundary for stored in stored_fields(store)},
        facts,
        outdated=changed or not set(done["zone"]).issuperset(facts["left_out"]),
    )


def rice_results(store: Store) -> list[int]:
    """Row numbers are never used again, so these change whenever a rice flight is added, removed or derived."""
    return store.rows("field_summary", ["fid"], crop="rice")["fid"]
