import csv
import datetime
import re
import string
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyogrio
import pytest
from typer.testing import CliRunner

from fieldmap.cli.commands.replant import app
from fieldmap.core.errors import FieldmapError
from fieldmap.core.language import catalogue
from fieldmap.planning import replant
from fieldmap.planning.replant import Settings, last_settings, make_plan, read_plan, tick, untick, write_files
from fieldmap.planning.replant.layers import DONE, ZONES
from fieldmap.store.opening import writing
from tests.planning.replant_farms import FLOWN, Stand, fill_store, gaps

ODD_NAME = '=东<b onclick="x">&{1}'
PATCHES = gaps(np.s_[10:16, 30:90], np.s_[70:80, 150:220], np.s_[40, 20:80])


def day(number):
    return FLOWN + datetime.timedelta(number)


STANDS = [Stand("West", PATCHES, transplanted=day(-5)), Stand(ODD_NAME, PATCHES, (60, 0), 20, day(-2))]


@pytest.fixture
def store(tmp_path):
    return fill_store(tmp_path / "farm.gpkg", STANDS)


def test_the_plan_and_its_settings_are_read_back(store):
    assert read_plan(store) is None and last_settings(store) == Settings()
    settings = Settings(crews=1, people=1, hours_per_day=3, start=day(1), days_off=(day(2),), trays=9)
    made, read = make_plan(store, settings), read_plan(store)
    assert read.zones.equals(made.zones) and last_settings(store) == read.settings == settings and not read.outdated
    assert [shift.day for shift in read.shifts()] == [str(day(1)), str(day(3))]
    for shift in read.shifts():
        zones = shift.zones
        assert list(zones["stop"]) == list(range(1, len(zones) + 1)) and (zones["day"] <= zones["deadline"]).all()
        assert list(zones["start_h"]) == pytest.approx(list(zones["end_h"].shift(fill_value=0) + zones["travel_h"]))
    layer = pyogrio.read_dataframe(store, layer="replant_zones")
    assert {"priority", "hills", "trays", "hours", "crew", "day", "directions"} <= set(layer) and layer.is_valid.all()


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (Settings(start=day(3)), "late"),
        (Settings(start=day(30)), "late"),
        (Settings(trays=1), "no_trays"),
        (Settings(trays=0), "no_trays"),
        (Settings(crews=1, people=1, hours_per_day=1, days=1), "no_time"),
    ],
)
def test_what_does_not_fit_is_listed_with_its_reason(store, settings, reason):
    plan = make_plan(store, settings)
    left = plan.zones[plan.zones["status"] != "planned"]
    assert set(left["status"]) == {reason} and left["crew"].isna().all()
    assert sum(row["hills"] for row in plan.left_over()) == left["hills"].sum()
    assert plan.zones["hills"].sum() == 2 * PATCHES.sum()
    assert any(line.startswith(replant.STATUSES[reason]) for line in plan.notes())
    assert "What does not fit" in replant.sheets_html(plan)


def test_work_starts_today_and_an_unknown_transplanting_date_is_said(tmp_path):
    today = datetime.date.today()
    stands = [Stand("A", PATCHES, transplanted=None)]
    store = fill_store(tmp_path / "farm.gpkg", stands, date=today - datetime.timedelta(2))
    plan = make_plan(store)
    assert plan.shifts()[0].day == str(today) and any("No transplanting date" in line for line in plan.notes())
    dated = make_plan(store, Settings(transplanted=today - datetime.timedelta(6)))
    assert set(dated.zones["deadline"]) == {str(today + datetime.timedelta(1))}


def test_ticks_outlive_plans_and_runs_until_they_are_taken_back(store):
    first = make_plan(store).zones
    code, hills = first.loc[0, ["zone", "hills"]]
    assert (tick(store, [code.lower()]), tick(store, [code])) == (1, 0)
    assert list(read_plan(store).zones["done"]) == [True] + [False] * 5

    fill_store(store, STANDS)
    assert read_plan(store).outdated and list(read_plan(store).done["zone"]) == [code]
    assert set(make_plan(store).zones["zone"]) == set(first["zone"]) - {code}
    with pytest.raises(FieldmapError, match="no zone 'AAAAAA'"):
        untick(store, [code, "AAAAAA"])

    shifted = [replace(stand, origin=np.add(stand.origin, 0.04)) for stand in STANDS]
    later = make_plan(fill_store(store, shifted, "Later", day(1)), Settings(machine=False))
    assert set(later.zones["flight"]) == {"Later"} and later.zones["hills"].sum() == first["hills"].sum() - hills

    assert untick(store, [code]) == 1 and read_plan(store).outdated
    assert make_plan(store).zones["hills"].sum() == first["hills"].sum()


def test_early_rice_neither_hides_nor_joins_the_late_crop(store):
    tick(store, make_plan(store).zones["zone"])
    assert make_plan(store).zones.empty
    plan = make_plan(fill_store(store, [replace(STANDS[0], transplanted=day(88))], "Late", day(90)))
    assert plan.zones["hills"].sum() == PATCHES.sum() and plan.done.empty


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"crews": 0}, "--crews is 0"),
        ({"crews": 1.5}, "whole number"),
        ({"hours_per_day": float("nan")}, "--hours-per-day is nan"),
        ({"fields": ("North",)}, "no rice field 'North'.*West"),
        ({"flight": "May"}, "no rice flight 'May'.*June"),
        ({"transplanted": day(3)}, "was flown on"),
        ({"start": day(-365)}, "before the flight"),
    ],
)
def test_bad_settings_are_refused_and_the_plan_stays(store, settings, message):
    before = make_plan(store)
    with pytest.raises(FieldmapError, match=message):
        make_plan(store, Settings(**settings))
    assert read_plan(store).zones.equals(before.zones)


def test_a_store_without_rice_or_a_plan_says_what_to_do(tmp_path):
    with writing(tmp_path / "empty.gpkg"):
        pass
    with pytest.raises(FieldmapError, match="no rice flight"):
        make_plan(tmp_path / "empty.gpkg")
    with pytest.raises(FieldmapError, match="no replanting plan"):
        tick(tmp_path / "empty.gpkg", ["AAAAAA"])
    with pytest.raises(FieldmapError, match="does not exist"):
        tick(tmp_path / "absent.gpkg", ["AAAAAA"])


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_files_hold_every_zone_and_keep_names_as_text(store, tmp_path, language):
    plan = make_plan(store)
    page = write_files(plan, tmp_path, language).read_text("utf-8")
    assert all(code in page for code in plan.zones["zone"]) and page.count("<svg") == 3
    assert "<b onclick" not in page and not re.search("https?:|<script|<link", page)
    assert ("补苗计划" in page) == (language == "zh")
    assert "<svg" not in replant.sheets_html(plan, language, crew=9)

    points = pyogrio.read_dataframe(tmp_path / "replant.gpx", layer="waypoints")
    assert list(points["name"]) == list(plan.zones["zone"]) and points.within(plan.zones.geometry).all()
    assert points["desc"].str.contains(ODD_NAME, regex=False).sum() == 3
    outlines = pyogrio.read_dataframe(tmp_path / "replant.kml")
    assert outlines.contains(points).all()
    assert not any(
        "<b" in node.text for node in ElementTree.parse(tmp_path / "replant.kml").findall(".//{*}description")
    )
    with (tmp_path / "replant-zones.csv").open(encoding="utf-8-sig") as file:
        assert {row["field"] for row in csv.DictReader(file)} == {"West", "'" + ODD_NAME}


def test_all_text_has_chinese_with_the_same_placeholders():
    texts = {*replant.STATUSES.values(), *(title for title, _, _ in replant.NUMBERS.values())}
    texts |= {c.description for layer in (ZONES, DONE) for c in layer.columns[3:] if "95%" not in c.description}
    for module in (replant.notes, replant.wayfinding):
        for name, value in vars(module).items():
            values = value.values() if isinstance(value, dict) else value if isinstance(value, tuple) else [value]
            texts |= {
                text for text in values if name.isupper() and name not in ("ENDS", "DASH") and isinstance(text, str)
            }
    for template in Path(replant.__file__).with_name("templates").iterdir():
        source = template.read_text("utf-8")
        texts |= {
            *re.findall(r'say\("(.*?)"', source),
            *re.findall(r'"(.*?)"', "".join(re.findall(r"head\(\(.*", source))),
        }

    def placeholders(text):
        return {part[1] for part in string.Formatter().parse(text)} - {None}

    assert len(texts) > 100 and not texts - set(catalogue("zh"))
    assert all(placeholders(text) == placeholders(catalogue("zh")[text]) for text in texts)


def test_the_command_plans_remembers_the_crews_and_ticks_off(store, tmp_path):
    def run(*options):
        return CliRunner().invoke(app, ["replant", str(store), *options], catch_exceptions=False)

    assert "2026-06-12" in run("--crews", "3", "--trays", "50", "--start", "2026年6月12日", "--field", "west").stdout
    assert set(read_plan(store).zones["field"]) == {"West"}
    run("--out", str(tmp_path / "out"))
    assert last_settings(store) == Settings(crews=3) and len(list((tmp_path / "out").iterdir())) == 4
    assert "Ticked off as done: 6 zones" in run("--done", "2026-06-11").stdout
    assert "Ticked off as done: 4 zones" in run("--undo", "，".join(read_plan(store).zones["zone"][:2])).stdout
    with pytest.raises(FieldmapError, match="on its own"):
        run("--show", "--crews", "1")
