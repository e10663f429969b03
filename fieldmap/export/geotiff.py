"""Cloud-Optimised GeoTIFFs: a file for each flight, field and layer of cells, with a band for each column."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
from rasterio import warp

from fieldmap.core.figures import Row
from fieldmap.core.layers import Layer
from fieldmap.export.cells import Cells, gridded, is_grid, load_cells
from fieldmap.export.job import Job
from fieldmap.export.key import describe
from fieldmap.export.selection import Selection

NODATA = -9999
MOST_PIXELS = 4_000_000
"""In another CRS, a cell is split into as many as 4 by 4 pixels while the picture stays under this size."""


def write_geotiffs(job: Job, selection: Selection) -> None:
    numbers = {flight: number for number, flight in enumerate(selection.flights, 1)}
    for summary in job.each(selection.summaries):
        for layer in filter(is_grid, selection.results):
            table = selection.part(layer, summary)
            if table.count:
                # The numbers keep apart names that differ only in case or punctuation.
                unique = f"{numbers[summary['flight']]}-{summary['field_id']}"
                path = job.path(layer.name, summary["date"] or "", summary["field"][:24], unique, suffix="tif")
                _write(job, path, layer, load_cells(selection, table, summary), summary)


def _write(job: Job, path: Path, layer: Layer, cells: Cells, summary: Row) -> None:
    crs = f"{cells.frame.crs} +datum=WGS84"
    if job.projection.chosen:
        target = job.projection.crs.to_wkt()
        crs, cells = target, _resample(cells, crs, target)
    columns, (height, width) = gridded(layer), cells.index.shape
    profile = {"height": height, "width": width, "count": len(columns), "dtype": "float32"}
    options = {"compress": "deflate", "resampling": "nearest", "nodata": NODATA}
    with rasterio.MemoryFile() as memory:
        with memory.open(driver="COG", crs=crs, transform=cells.transform, **profile, **options) as file:
            facts = {name: summary[name] or "" for name in ("flight", "field", "date", "note")}
            file.update_tags(layer=layer.name, unverified=int(bool(summary["unverified"])), **facts)
            categories = {theme.column: theme.categories for theme in layer.themes}
            for band, column in enumerate(columns, 1):
                values = cells.spread(np.nan_to_num(cells.values[column.name], nan=NODATA), NODATA)
                file.write(values.astype(np.float32), band)
                file.set_band_description(band, column.name)
                file.set_band_unit(band, column.unit)
                codes = {f"class_{code}": name for code, name in enumerate(categories.get(column.name, ()))}
                file.update_tags(band, meaning=describe(column, job.language), **codes)
        path.write_bytes(memory.getbuffer())


def _resample(cells: Cells, crs: str, target: str) -> Cells:
    index, transform = cells.index, cells.transform
    height, width = index.shape
    bounds = rasterio.transform.array_bounds(height, width, transform)
    split = int(np.clip(math.sqrt(MOST_PIXELS / index.size), 1, 4))
    turned, columns, rows = warp.calculate_default_transform(crs, target, width * split, height * split, *bounds)
    resampled = np.empty((rows, columns), np.int32)
    warp.reproject(
        index,
        resampled,
        src_transform=transform,
        src_crs=crs,
        dst_transform=turned,
        dst_crs=target,
        src_nodata=-1,
        dst_nodata=-1,
    )
    return replace(cells, transform=turned, index=resampled)
