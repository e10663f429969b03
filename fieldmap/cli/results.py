"""Printing what a run or an inspection found."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from fieldmap import crops
from fieldmap.cli.output import print_table, with_range
from fieldmap.core.units import M2_PER_HA
from fieldmap.imagery.listing import Listing
from fieldmap.imagery.quality import LEAST_SHARPNESS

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
        _print_crop(crop, [row for row in result.fields if row["crop"] == crop])


def _print_crop(crop: str, rows: Sequence[dict[str, Any]]) -> None:
    columns = {column.name: column for column in crops.summary_of(crop)}
    figures = [name for name in columns if f"{name}_low" in columns and any(row[name] is not None for row in rows)]
    print_table(
        ["field", "ha", "observed", *figures],
        (
            [
                row["field"],
                f"{row['area_m2'] / M2_PER_HA:.3f}",
                f"{row['observed_m2'] / row['area_m2']:.0%}" if row["area_m2"] else None,
                *(
                    with_range(row[name], row[f"{name}_low"], row[f"{name}_high"], _digits(row[name]))
                    for name in figures
                ),
            ]
            for row in rows
        ),
    )
    print("Brackets hold 95% intervals.")
    for row in rows:
        if row["note"]:
            print(f"{row['field']}: {row['note']}")


def _digits(value: float | None) -> int:
    size = abs(value or 1)
    return 0 if size >= 100 else 1 if size >= 5 else 2 if size >= 0.1 else 3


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
