"""`roll_up`: many farms' results as one table and one layer, with each field counted once a season."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely

from fieldmap import crops
from fieldmap.core.coordinates import to_lonlat
from fieldmap.core.errors import FieldmapError
from fieldmap.core.figures import Row, estimates, usual_units
from fieldmap.core.language import Language
from fieldmap.core.layers import Column, Layer, with_interval
from fieldmap.core.parallel import Progress, silent
from fieldmap.export.crs import choose_projection
from fieldmap.export.folder import delivering
from fieldmap.export.gis import write_gpkg
from fieldmap.export.job import Job
from fieldmap.export.selection import SUMMARY
from fieldmap.export.spreadsheets import write_csvs, write_xlsx
from fieldmap.export.table import Table
from fieldmap.export.wording import season_facts
from fieldmap.store.opening import WAIT_S, exists, explain
from fieldmap.store.schema import column_kinds
from fieldmap.store.store import Store
from fieldmap.store.tables import summary_layer
from fieldmap.store.totals import one_per_season, repeats, totals

log = logging.getLogger(__name__)

NAME = "rollup"
_NEEDED = {"fid", "geom", "field", "field_id", "crop", "season", "date", "area_m2", "observed_m2", "unverified"}
_FARM = Column("farm", "TEXT", "The file that the result came from")
_FIELDS = Column("fields", "INTEGER", "Fields with figures")


@dataclass(frozen=True)
class Rollup:
    files: list[Path]
    fields: list[Row]
    """A row of `field_summary`, with its `farm`, for each field and season."""
    totals: list[Row]
    """A row for each crop and season."""
    summary: list[dict[str, Any]]
    """The totals in words, as in the report."""


def roll_up(
    stores: Sequence[Path],
    out: Path,
    *,
    season: int | None = None,
    crs: str | None = None,
    language: Language = "en",
    progress: Progress = silent,
) -> Rollup:
    """`stores` are farms' stores or their GeoPackage exports, or folders that hold them. `season` is a year."""
    farms, rows = _name_farms(stores), []
    for done, (path, farm) in enumerate(farms.items(), 1):
        own = [row | {"farm": farm} for row in _read(path) if str(row["season"]).startswith(str(season or ""))]
        rows += one_per_season(own)
        progress("Reading farms", done, len(farms))
    if not rows:
        which = f" of {season}" if season else ""
        raise FieldmapError(f"The farms have no results{which}. Check the files and the season.")
    fields = _once_each(rows)
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in fields:
        groups[row["season"], row["crop"]].append(row)
    sums: list[Row] = [
        {"season": name, "crop": crop} | totals(own, crops.summary_of(crop))
        for (name, crop), own in sorted(groups.items())
    ]
    layers = _layers([crop for crop in crops.NAMES if any(crop == key[1] for key in groups)])
    tables = [Table.of(layer, records) for layer, records in zip(layers, (fields, sums), strict=True)]
    files: list[Path] = []
    with delivering(out, files, farms) as folder:
        projection = choose_projection(crs, [row["geometry"] for row in fields])
        job = Job(folder, NAME, projection, language, usual_units(language))
        for write in (write_gpkg, write_xlsx, write_csvs):
            write(job, tables)
    return Rollup(files, fields, sums, list(season_facts(job, fields)))


def _name_farms(stores: Sequence[Path]) -> dict[Path, str]:
    """A farm has its file's name, with the folder's too where names repeat."""
    paths: dict[Path, None] = {}
    for given in stores:
        found = _farms_in(given) if given.is_dir() else [given]
        if not found:
            raise FieldmapError(f"{given} holds no farm's GeoPackage. Give the farms' .gpkg files, or their folder.")
        paths |= dict.fromkeys(path.resolve() for path in found)
    stems = [path.stem for path in paths]
    return {path: path.stem if stems.count(path.stem) == 1 else f"{path.parent.name}/{path.stem}" for path in paths}


def _farms_in(folder: Path) -> list[Path]:
    """Other GeoPackages, such as boundaries or an earlier roll-up, are passed over. A damaged one is an error."""
    farms = []
    for path in sorted(folder.rglob("*.[gG][pP][kK][gG]")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not hidden and _has_results(path):
            farms.append(path)
        else:
            log.info("Passed over %s, which holds no farm's results.", path)
    return farms


@contextmanager
def _results(path: Path) -> Iterator[Store | None]:
    """The file, if it has a summary. It may be an export, which `opening.reading` would refuse."""
    if not exists(path):  # which also explains a damaged file, and undoes a crashed run
        raise FieldmapError(f"{path} does not exist or is empty. Check the path.")
    try:
        with closing(sqlite3.connect(path, WAIT_S)) as connection:
            yield Store(path, connection) if _NEEDED.issubset(column_kinds(connection, SUMMARY)) else None
    except sqlite3.Error as error:
        raise explain(path, error) or FieldmapError(f"{path} cannot be read: {error}. Export it again.") from error


def _has_results(path: Path) -> bool:
    with _results(path) as store:
        return store is not None


def _read(path: Path) -> list[dict[str, Any]]:
    with _results(path) as store:
        if store is None:
            raise FieldmapError(f"{path} has no {SUMMARY} from fieldmap. Give a farm's store, or its gpkg export.")
        rows = store.records(SUMMARY)
        (crs,) = store.connection.execute(
            "SELECT iif(organization = 'EPSG', 'EPSG:' || organization_coordsys_id, definition)"
            " FROM gpkg_spatial_ref_sys JOIN gpkg_geometry_columns USING (srs_id) WHERE table_name = ?",
            [SUMMARY],
        ).fetchone()
    if unknown := {row["crop"] for row in rows} - set(crops.NAMES):
        raise FieldmapError(f"{path} has results of '{unknown.pop()}', a crop that is unknown here. Upgrade fieldmap.")
    shapes = shapely.transform([row["geometry"] for row in rows], lambda points: to_lonlat(points, crs, path))
    return [row | {"geometry": shape} for row, shape in zip(rows, shapes, strict=True)]


def _once_each(rows: Sequence[Row]) -> list[Row]:
    """Of results for the same ground, crop and season, whatever their files and names, the preferred one stays."""
    covered = repeats(rows)
    for pair in sorted(covered.items()):
        names = (rows[at][key] for at in pair for key in ("field", "farm"))
        log.info("Left out '%s' of %s: its ground is counted as '%s' of %s.", *names)
    return [row for at, row in enumerate(rows) if at not in covered]


def _layers(names: Sequence[str]) -> tuple[Layer, Layer]:
    summary = summary_layer(column for crop in names for column in crops.summary_of(crop))
    themes = tuple(theme for crop in names for theme in crops.summary_themes_of(crop))
    fields = Layer(
        "field_results", "One row for each field and season", "MultiPolygon", (_FARM, *summary.columns), themes
    )
    by_name = {column.name: column for column in summary.columns}
    columns = [by_name["season"], by_name["crop"], _FIELDS, by_name["area_m2"], by_name["observed_m2"]]
    columns += (end for c in estimates(summary.columns) for end in with_interval(c.name, c.description, c.unit))
    columns += (column for column in summary.columns if column.kind == "BOOLEAN")
    return fields, Layer("totals", "One row for each crop and season", None, tuple(columns))
