"""`export`: a store's results as files for other programs and for people."""

import importlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fieldmap.core.errors import FieldmapError
from fieldmap.core.figures import Units, usual_units
from fieldmap.core.language import Language
from fieldmap.core.parallel import Progress, silent
from fieldmap.export.crs import choose_projection
from fieldmap.export.folder import delivering
from fieldmap.export.job import Job
from fieldmap.export.selection import Selection
from fieldmap.store.opening import reading

log = logging.getLogger(__name__)


class _Format(NamedTuple):
    description: str
    writer: str
    """Its module and function. Each brings a large library, so only the one in use is imported."""
    takes: str
    """ "tables", only the "maps" among them, or the "selection" to read for itself."""
    any_crs: bool = True


_FORMATS = {
    "gpkg": _Format("GeoPackage, styled for QGIS", "gis.write_gpkg", "tables"),
    "shp": _Format("Shapefiles, with a key to their short column names", "gis.write_shapefiles", "maps"),
    "geojson": _Format("GeoJSON", "gis.write_geojson", "maps"),
    "kml": _Format("KML, coloured for Google Earth", "kml.write_kml", "maps", any_crs=False),
    "kmz": _Format("KMZ, a smaller KML", "kml.write_kmz", "maps", any_crs=False),
    "geotiff": _Format("Cloud-Optimised GeoTIFFs of the cells", "geotiff.write_geotiffs", "selection"),
    "csv": _Format("CSV tables", "spreadsheets.write_csvs", "tables"),
    "xlsx": _Format("An Excel workbook", "spreadsheets.write_xlsx", "tables"),
    "pdf": _Format("A PDF report, with a page for each field", "report.pdf.write_pdf", "selection", any_crs=False),
    "html": _Format("A map in one file that opens with no network", "html.write_html", "selection", any_crs=False),
}
FORMATS = {name: entry.description for name, entry in _FORMATS.items()}


def export(
    store: Path,
    format: str,
    out: Path,
    *,
    flights: Sequence[str] = (),
    fields: Sequence[str] = (),
    layers: Sequence[str] = (),
    crs: str | None = None,
    language: Language = "en",
    units: Units | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """Write the named flights, fields and layers (by default all) into the folder `out`, and list the files.

    `format` is one of `FORMATS`. `crs` is anything that PROJ reads, or "cgcs2000", "cgcs2000-gk" or "utm".
    `language` and `units` change what people read, never a column's name or values.
    """
    entry = _FORMATS.get(format.lower())
    if entry is None:
        raise FieldmapError(f"'{format}' is not an export format. Give one of: {', '.join(FORMATS)}.")
    if crs and not entry.any_crs:
        log.warning("The CRS does not apply to %s, and is not used.", format)
    module, _, function = entry.writer.rpartition(".")
    write = getattr(importlib.import_module(f"fieldmap.export.{module}"), function)
    files: list[Path] = []
    with reading(store) as opened:
        selection = Selection(opened, flights, fields, layers)
        boundaries = [row["geometry"] for row in selection.summaries or selection.fields.values()]
        projection = choose_projection(crs if entry.any_crs else None, boundaries)
        with delivering(out, files, [store, *selection.inputs()]) as folder:
            job = Job(folder, store.stem, projection, language, units or usual_units(language), progress)
            if entry.takes == "selection":
                if selection.summaries:
                    write(job, selection)
            elif tables := [table for table in selection.tables() if table.layer.geometry or entry.takes == "tables"]:
                write(job, job.watched(tables))
            if not any(folder.iterdir()):
                raise FieldmapError(
                    f"{store} has nothing that {format} can hold in the chosen flights, fields and layers. "
                    "Choose others, or another format."
                )
    return files
