"""What a planner says of the crews, the seedlings and the days."""

import datetime
import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from fieldmap.core.errors import FieldmapError

NUMBERS: dict[str, tuple[str, float, float]] = {
    "crews": ("Crews", 1, 100),
    "people": ("People in a crew", 1, 50),
    "hours_per_day": ("Working hours a day", 1, 16),
    "hills_per_hour": ("Hills that one person plants in an hour", 50, 5000),
    "search_m2_per_hour": ("Square metres that one person searches in an hour", 50, 10_000),
    "hills_per_tray": ("Hills from one tray", 50, 5000),
    "trays": ("Trays in stock", 0, 1_000_000),
    "days": ("Working days", 1, 60),
    "window_days": ("Days from transplanting to the deadline", 1, 30),
    "wade_km_h": ("Wading speed, km/h", 0.1, 5),
    "travel_km_h": ("Speed along bunds and roads, km/h", 1, 80),
    "worth_m2_per_hour": ("Square metres that an hour of one person must save", 0.5, 100),
    "machine_pct": ("Redo by machine from this percentage of gaps", 10, 100),
    "machine_m2": ("Least ground for a machine, m²", 5, 100_000),
    "machine_m2_per_hour": ("Square metres that a machine redoes in an hour", 100, 20_000),
}
"""Each numeric setting's title, and its lowest and highest value."""


@dataclass(frozen=True)
class Settings:
    """The options of `fieldmap replant`. The rates are starting values, not standards."""

    crews: int = 2
    people: int = 2
    hours_per_day: float = 8
    hills_per_hour: float = 600
    search_m2_per_hour: float = 600
    hills_per_tray: float = 500
    wade_km_h: float = 1
    travel_km_h: float = 4
    worth_m2_per_hour: float = 8
    window_days: int = 7
    machine: bool = True
    """Whether a transplanter can come back. If not, its ground goes to the crews."""
    machine_pct: float = 50
    machine_m2: float = 50
    machine_m2_per_hour: float = 1500

    trays: float | None = None
    """None is no limit."""
    days: int | None = None
    """None is every day up to the last deadline."""
    start: datetime.date | None = None
    """None is today."""
    days_off: tuple[datetime.date, ...] = ()
    transplanted: datetime.date | None = None
    """For every field. None takes each field's own."""
    fields: tuple[str, ...] = ()
    flight: str | None = None
    """None takes each field's newest."""

    def __post_init__(self) -> None:
        for name, (_, low, high) in NUMBERS.items():
            value, option = getattr(self, name), f"--{name.replace('_', '-')}"
            if value is not None and not low <= value <= high:
                raise FieldmapError(f"{option} is {value:g}. Give a value from {low:g} to {high:,.0f}.")
            if value is not None and name in ("crews", "people", "days", "window_days"):
                if value != int(value):
                    raise FieldmapError(f"{option} is {value:g}. Give a whole number.")
                object.__setattr__(self, name, int(value))

    def work_h(self, hills: Any, ground_m2: Any) -> Any:
        """What one person takes to search the ground and plant the hills. Takes arrays too."""
        return hills / self.hills_per_hour + ground_m2 / self.search_m2_per_hour

    def lasting(self) -> "Settings":
        """The crews and their rates, without the stock, dates and fields, which are stale by the next plan."""
        return replace(self, trays=None, days=None, start=None, days_off=(), transplanted=None, fields=(), flight=None)

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=str, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "Settings":
        values, day = json.loads(text), datetime.date.fromisoformat
        values |= {name: values[name] and day(values[name]) for name in ("start", "transplanted")}
        return cls(**values | {"days_off": tuple(map(day, values["days_off"])), "fields": tuple(values["fields"])})
