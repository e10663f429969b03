"""Printing what a run or an inspection found."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from fieldmap import crops
from fieldmap.cli.output import print_table
from fieldmap.core.figures import Row, estimates, format_area, format_figure
from fieldmap.imagery.listing import Listing
from fieldmap.imagery.quality import LEAST_SHARPNESS
from fieldmap.store.totals import AMOUNTS

if TYPE_CHECKING:
    from fieldmap.survey.inspect import Inspection
    from fieldmap.survey.run import Result

MOST_LISTED = 10


def print_result(result: "Result") -> None:
    used = [photo for photo in result.photos if photo["status"] == "used"]
    print(f"\nFlight '{result.flight}': {len(used)} of {len(result.photos)} images used.")
    print(f"Scale from: {_tally(photo['height_source'] for photo in used)}.")
    if unfixed := sum(photo["rtk"] in ("float", "none") for photo in used):
        print(f"{unfixed} used photos have no RTK fix, so they may lie metres off on the map.")
    skipped = [photo for photo in result.photos if photo["status"] == "skipped"]
    for photo in skipped[:MOST_LISTED]:
        print(f"Skipped {photo['path']}: {photo['reason']}")
    if len(skipped) > MOST_LISTED:
        print(f"The photos layer lists {len(skipped) - MOST_LISTED} more that were skipped.")
    for crop in dict.fromkeys(row["crop"] for row in result.fields):
        print()
        print_crop(crop, [row for row in result.fields if row["crop"] == crop])


def print_crop(crop: str, rows: Sequence[Row]) -> None:
    """Rows of `field_summary`."""
    titles = {theme.column: theme.title for theme in crops.summary_themes_of(crop)}
    figures = [one for one in estimates(crops.summary_of(crop)) if any(row[one.name] is not None for row in rows)]
    figures = [one for one in figures if one.name in titles or one.unit in AMOUNTS]
    print_table(
        ["Field", "Area", "Seen", *(f"{titles.get(one.name, 'Total')}\n({one.unit})" for one in figures)],
        (
            [
                row["field"],
                format_area(row["area_m2"]),
                f"{row['observed_m2'] / row['area_m2']:.0%}" if row["area_m2"] else None,
                *(format_figure(row, one.name) for one in figures),
            ]
            for row in rows
        ),
    )
    print("Brackets hold 95% intervals.")
    if any(row["unverified"] for row in rows):
        print("Unverified: this model was never scored on real photos. Check a sample on the dashboard's Review page.")
    for row in rows:
        if row["note"]:
            print(f"{row['field']}: {row['note']}")


def print_measurements(rows: Sequence[Row]) -> None:
    if not rows:
        print("There are no measurements yet. Give --quadrats, --grain or --harvest.")
        return
    names = ("season", "kind", "field", "variety", "zone", "ears", "area_m2", "grain_g", "harvest_t", "moisture_pct")
    shown = [name for name in names if any(row[name] is not None for row in rows)]
    print_table(
        ["number", *shown, "in use"],
        ([row["fid"], *(row[name] for name in shown), "no" if row["withdrawn"] else "yes"] for row in rows),
    )


def print_inspection(found: "Inspection") -> None:
    used = found.used
    print(f"\nUsable:      {len(used)} of {len(found.photos)} images, showing {found.observed_m2:,.0f} m²")
    if placed := [photo for photo in used or found.photos if photo.gsd_mm]:
        limit = f" (the limit is {found.coarsest_gsd_mm:g})" if found.coarsest_gsd_mm < math.inf else ""
        print(f"Resolution:  {_span([photo.gsd_mm for photo in placed], 2)} mm/px{limit}")
        sources = _tally(photo.height_source for photo in placed)
        print(f"Scale:       ±{_span([photo.scale_sd_pct for photo in placed], 1)}%, from {sources}")
    if any(photo.sharpness for photo in used):
        print(f"Sharpness:   {_span([photo.sharpness for photo in used], 2)} (under {LEAST_SHARPNESS:g} is blurred)")
    if any(photo.rtk for photo in found.photos):
        print(f"RTK:         {_tally(photo.rtk for photo in found.photos if photo.rtk)}")
    if unfixed := [photo.path.name for photo in used if photo.rtk in ("float", "none")]:
        print(f"No RTK fix:  {_some(unfixed)}. They are counted, but may lie metres off on the map.")
    if turned := [photo.path.name for photo in used if photo.yaw_correction_deg]:
        print(f"Yaw mended:  {_some(turned)}")
    for field in found.coverage:
        print(f"Coverage:    {field.observed_m2 / field.area_m2:.0%} of {field.field}")

    by_reason: dict[str, list[Listing]] = {}
    for photo in found.photos:
        if photo.reason:
            by_reason.setdefault(photo.reason_kind, []).append(photo)
    for photos in by_reason.values():
        print(f"Skipped:     {_some([photo.path.name for photo in photos])}. {photos[0].reason}")
    for photo in found.retakes[:MOST_LISTED]:
        lon, lat = photo.lonlat or (math.nan, math.nan)
        print(f"Retake:      {photo.path.name} at {lat:.7f}, {lon:.7f}")
    print("\n" + (" ".join(found.problems) or "The flight will do."))


def _span(values: Sequence[float | None], digits: int) -> str:
    known = [value for value in values if value is not None]
    return " to ".join(dict.fromkeys(f"{end:.{digits}f}" for end in (min(known), max(known))))


def _tally(values: Iterable[str | None]) -> str:
    return ", ".join(f"{value} ({count})" for value, count in Counter(values).most_common())


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")
