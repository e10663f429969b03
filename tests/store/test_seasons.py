import datetime

import pytest
import shapely

from fieldmap.store.opening import writing
from fieldmap.store.seasons import Calendar
from fieldmap.store.totals import repeats

EARLY, LATE = ("2026-04-28", 1, "2026"), ("2026-07-25", 1, "2026 (2)")


@pytest.mark.parametrize(
    ("flown", "day", "field_id", "season"),
    [
        ([], "2026-07-25", 1, "2026"),
        ([EARLY], "2026-05-20", 1, "2026"),
        ([EARLY], "2026-07-25", 1, "2026 (2)"),
        ([EARLY, LATE], "2026-04-28", 1, "2026"),
        ([EARLY, LATE], "2026-08-02", 2, "2026 (2)"),  # a field with only late rice joins its neighbours
        ([EARLY, LATE], "2026-08-02", None, "2026 (2)"),
        ([EARLY, ("2026-06-10", 2, "2026")], "2026-07-25", 1, "2026 (2)"),  # a middle crop nearby links nothing
        ([EARLY, LATE], "2027-04-20", 1, "2027"),
        ([("2026-12-20", 1, "2026")], "2027-01-10", 1, "2026"),
        ([(None, 1, "2026")], "2026-10-01", 1, "2026"),
    ],
)
def test_the_season_of_a_flight(tmp_path, flown, day, field_id, season):
    with writing(tmp_path / "farm.gpkg") as store:
        for number, (date, field, name) in enumerate(flown):
            store.add("flights", flight=str(number), date=date)
            store.add("flight_fields", flight=str(number), field_id=field, crop="rice", season=name)
        calendar = Calendar(store, datetime.date.fromisoformat(day))
    assert (calendar.season(field_id, "rice"), calendar.season(field_id, "maize")) == (season, day[:4])


def test_results_of_two_stores_repeat_each_other_only_within_one_planting():
    paddy = {"crop": "rice", "geometry": shapely.box(0, 0, 1, 1), "area_m2": 1, "observed_m2": 1}
    flown = [("2026-04-28", "2026"), ("2026-07-25", "2026"), ("2026-07-30", "2026 (2)")]
    assert repeats([paddy | {"date": date, "season": season} for date, season in flown]) == {1: 2}
