"""What the store knows of each paddy, turned so that its rows run up the page."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine

from fieldmap.core.arrays import Array, Points
from fieldmap.core.errors import FieldmapError
from fieldmap.core.layers import Rows
from fieldmap.core.names import match_names
from fieldmap.crops.rice.layers import HILLS
from fieldmap.fields.shapes import polygons_of
from fieldmap.imagery.frame import Frame, move, move_shape
from fieldmap.planning.replant.doubt import Doubt
from fieldmap.planning.replant.interpolated import RATES, Unseen, correction, read_unseen
from fieldmap.planning.replant.settings import Settings
from fieldmap.planning.replant.ticks import done_ground, same_crop
from fieldmap.store.fields import StoredField
from fieldmap.store.store import Store
from fieldmap.store.tables import FLIGHT_FIELDS
from fieldmap.store.totals import preference

USUAL_ROW_M, USUAL_HILL_M = 0.30, 0.16


@dataclass(frozen=True)
class Paddy:
    """One piece of a field. Its plane has x across the rows and y along them, in metres."""

    frame: Frame
    bearing_deg: float
    row_m: float
    hill_m: float
    bund: shapely.Polygon
    area: shapely.Geometry
    """The ground that was surveyed and is not yet replanted."""
    done: shapely.Geometry
    gaps: Points
    """The missing and floating hills."""
    gap_turns_deg: Array
    """How far each one's own row is turned clockwise from the paddy's."""
    gap_weights: Array
    """How many gaps each stands for: 1, until a user has checked a sample."""
    unseen: Unseen | None
    doubt: Doubt

    def in_frame(self, points: Points) -> Points:
        return move(points, Affine.rotation(-self.bearing_deg))

    def lonlat(self, points: Points) -> Points:
        return self.frame.lonlat(self.in_frame(points))


def choose_surveys(store: Store, settings: Settings) -> list[Rows]:
    """For each field, the row of `field_summary` to plan from: its newest of the crop that is now standing."""
    rows = store.records("field_summary", crop="rice") if store.has("field_summary") else []
    if not rows:
        raise FieldmapError(f"{store.path} has no rice flight. Add one with fieldmap run --crop rice.")
    rows = _named(store, rows, "flight", [settings.flight] if settings.flight else [])
    rows = _named(store, rows, "field", settings.fields)
    newest = max(row["date"] or "" for row in rows)
    current = (row for row in rows if same_crop(row["date"], newest))
    chosen = {row["field_id"]: row for row in sorted(current, key=preference)}
    return [chosen[key] for key in sorted(chosen)]


def _named(store: Store, rows: list[Rows], column: str, names: Sequence[str]) -> list[Rows]:
    wanted = match_names(names, (row[column] for row in rows), f"rice {column}", store.path)
    return [row for row in rows if not wanted or row[column] in wanted]


def deadline_of(survey: Rows, settings: Settings) -> datetime.date:
    """Without a transplanting date, the flight's gives the latest that the deadline can be."""
    transplanted = settings.transplanted.isoformat() if settings.transplanted else survey["transplanted"]
    if not (transplanted or survey["date"]):
        raise FieldmapError(f"'{survey['field']}' has no transplanting date and no flight date. Give --transplanted.")
    if transplanted and survey["date"] and transplanted > survey["date"]:
        raise FieldmapError(
            f"'{survey['field']}' was flown on {survey['date']}, so it was not transplanted on {transplanted}. "
            "Correct the transplanting date."
        )
    return datetime.date.fromisoformat(transplanted or survey["date"]) + datetime.timedelta(settings.window_days)


def read_paddies(store: Store, survey: Rows, stored: StoredField) -> Iterator[Paddy]:
    key = {"flight": survey["flight"], "field_id": stored.id}
    hills = store.rows(HILLS.name, ["geometry", "state", "row_bearing_deg"], state=list(RATES), **key)
    counts = {state: correction(survey, rate)[0] for state, rate in RATES.items()}
    weights = np.array([counts[state] for state in hills["state"]], float)
    bearings_deg = np.array(hills["row_bearing_deg"], float)
    # A field that the photos only graze has gaps, but no figures of its own.
    bearing_deg = survey["row_bearing_deg"]
    bearing_deg = mean_axis_deg(bearings_deg) if bearing_deg is None else bearing_deg
    row_m, hill_m = survey["row_spacing_m"] or USUAL_ROW_M, survey["hill_spacing_m"] or USUAL_HILL_M
    frame, turn = stored.frame, Affine.rotation(bearing_deg)

    def flat(shape: shapely.Geometry) -> shapely.Geometry:
        return polygons_of(shapely.make_valid(move_shape(frame.project(shape), turn)))

    gaps = move(frame.xy(shapely.get_coordinates(hills["geometry"])), turn)
    turns_deg = np.nan_to_num(bearings_deg - bearing_deg)
    done = flat(done_ground(store, survey["geometry"], survey["date"]))
    area = polygons_of(flat(survey["geometry"]).difference(done))
    (made,) = store.records(FLIGHT_FIELDS.name, ["cell_m", "card"], **key)
    unseen, doubt = read_unseen(store, survey, frame, made["cell_m"]), Doubt.of(survey, made["card"])
    for part in shapely.get_parts(flat(stored.field.boundary)):
        inside = polygons_of(area.intersection(part))
        if inside.area > 1:
            shapely.prepare(inside)
            kept = shapely.contains_xy(inside, *gaps.T)
            bund = shapely.Polygon(part.exterior)
            own = gaps[kept], turns_deg[kept], weights[kept]
            yield Paddy(frame, bearing_deg, row_m, hill_m, bund, inside, done, *own, unseen, doubt)


def mean_axis_deg(bearings_deg: Array) -> float:
    """The mean of directions that have no front or back."""
    return float(np.angle(np.nansum(np.exp(2j * np.radians(bearings_deg))), deg=True) / 2)
