"""Replanting rice: zones worth walking to, a schedule for the crews, and sheets to take along."""

from fieldmap.planning.replant.files import gpx, kml, sheets_html, write_files
from fieldmap.planning.replant.layers import STATUSES
from fieldmap.planning.replant.notes import amount
from fieldmap.planning.replant.plan import Plan, Shift, last_settings, read_plan
from fieldmap.planning.replant.planner import make_plan
from fieldmap.planning.replant.settings import NUMBERS, Settings
from fieldmap.planning.replant.ticks import tick, untick
from fieldmap.planning.replant.wayfinding import directions

__all__ = [
    "NUMBERS", "STATUSES", "Plan", "Settings", "Shift", "amount", "directions", "gpx", "kml", "last_settings",
    "make_plan", "read_plan", "sheets_html", "tick", "untick", "write_files",
]  # fmt: skip
