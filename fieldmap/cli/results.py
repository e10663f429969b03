"""Printing a run's summary."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from fieldmap import crops
from fieldmap.cli.output import print_table, with_range
from fieldmap.core.units import M2_PER_HA
from fieldmap.survey.run import Result

MOST_LISTED = 10


def print_result(result: Result) -> None:
    used = [photo for photo in result.photos if photo["status"] == "used"]
    sources = Counter(photo["height_source"] for photo in used)
    print(f"\nFlight '{result.flight}': {len(used)} of {len(result.photos)} images used.")
    print(f"Scale from: {', '.join(f'{source} ({count})' for source, count in sources.most_common())}.")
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
