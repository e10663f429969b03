"""The tables of a replanting plan."""

from dataclasses import replace

from fieldmap.core import palettes
from fieldmap.core.layers import RESULT_KEY, Column, Layer, Theme, with_interval

STATUSES = {
    "planned": "Given to a crew",
    "machine": "Redo by machine",
    "late": "Past the deadline",
    "no_time": "No time before the deadline",
    "no_trays": "No trays left",
}
STATUS = Theme(
    "status",
    "Replanting",
    (palettes.BLUE, palettes.PURPLE, palettes.GREY, palettes.VERMILION, palettes.ORANGE),
    categories=tuple(STATUSES),
)

ENDS = ("", "_low", "_high")
AMOUNTS = tuple(name + end for name in ("hills", "trays", "hours", "open_m2") for end in ENDS)
"""The columns that add up over zones. So do the ends of their intervals, since zones share their errors."""

_CODE = Column("zone", "TEXT", "The zone's code")
_AMOUNTS = (
    *(replace(column, kind="INTEGER") for column in with_interval("hills", "Hills to plant", "")),
    *with_interval("trays", "Trays of seedlings", ""),
    *with_interval("open_m2", "Ground that neighbouring hills cannot close", "m²"),
)
_FLOWN = Column("flown", "DATE", "The day of the flight")

ZONES = Layer(
    "replant_zones",
    "Ground that is worth replanting, and who goes there when",
    "MultiPolygon",
    (
        *RESULT_KEY,
        _CODE,
        Column("priority", "INTEGER", "Priority: 1 saves the most for each hour"),
        Column("status", "TEXT", "Status: planned, machine, or why it does not fit (late, no_time, no_trays)"),
        Column("done", "BOOLEAN", "True once it is ticked off"),
        *_AMOUNTS,
        Column("area_m2", "REAL", "Area of the zone", "m²"),
        *with_interval("hours", "Hours in the zone: of one crew, or of the machine", "h"),
        Column("measured", "BOOLEAN", "False if the zone rests on interpolated rates"),
        _FLOWN,
        Column("deadline", "DATE", "Last day for replanting"),
        Column("day", "DATE", "Day of the work"),
        Column("crew", "INTEGER", "Crew"),
        Column("stop", "INTEGER", "Place in the crew's day"),
        Column("travel_h", "REAL", "Travel from the stop before, or from the bund", "h"),
        Column("start_h", "REAL", "Start: in working hours since the crew began that day", "h"),
        Column("end_h", "REAL", "End: in working hours since the crew began that day", "h"),
        Column("directions", "TEXT", "Directions"),
        Column("corner", "TEXT", "The paddy's corner from which rows are counted"),
        Column("count_towards", "TEXT", "The direction in which rows are counted"),
        Column("row_first", "INTEGER", "First row"),
        Column("row_last", "INTEGER", "Last row"),
        Column("across_m", "REAL", "Distance across the rows, from the corner to the first row", "m"),
        Column("wade_towards", "TEXT", "The direction in which to follow the rows"),
        Column("from_m", "REAL", "Distance along the rows, from the bund to the zone's start", "m"),
        Column("to_m", "REAL", "Distance along the rows, from the bund to the zone's end", "m"),
        Column("headland", "BOOLEAN", "True if the zone's own rows run another way"),
        Column("corner_lon", "REAL", "Longitude of the corner", "°"),
        Column("corner_lat", "REAL", "Latitude of the corner", "°"),
        Column("entry_lon", "REAL", "Longitude of the place to leave the bund", "°"),
        Column("entry_lat", "REAL", "Latitude of the place to leave the bund", "°"),
    ),
    (STATUS,),
)

# These two hold what the user entered, so they have no flight and no run deletes them.
DONE = Layer(
    "replant_done",
    "Ground that the user has ticked off as replanted",
    "MultiPolygon",
    (_CODE, *RESULT_KEY[1:], _FLOWN, Column("done_on", "DATE", "The day it was ticked off"), *_AMOUNTS),
)
PLAN = Layer(
    "replant_plan",
    "The settings of the last replanting plan",
    None,
    (
        Column("settings", "TEXT", "The crews, rates, stock and dates, as JSON"),
        Column("facts", "TEXT", "What the plan rests on, as JSON"),
    ),
)
