"""Peak memory of a wheat run on a very large orthomosaic.

python benchmarks/ortho_memory.py FOLDER [--gigabytes 20] [--share 1] [--striped]

Writes an uncompressed GeoTIFF of simulated wheat into FOLDER. With `--share` under 1, the field is a diagonal band
that holds that much of the mosaic. Unix only.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path

import geopandas
import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio.windows import Window

from fieldmap.simulate.drone import FARM
from fieldmap.simulate.wheat import WheatField

GSD_M, TILE_PX = 0.0012, 1024

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gigabytes", type=float, default=20)
    parser.add_argument("--share", type=float, default=1)
    parser.add_argument("--striped", action="store_true")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    ortho, fields, store = (options.folder / name for name in ("ortho.tif", "fields.geojson", "farm.gpkg"))

    tiles = int(np.ceil((options.gigabytes * 1e9 / 3) ** 0.5 / TILE_PX))
    side_px, side_m = tiles * TILE_PX, tiles * TILE_PX * GSD_M
    picture = WheatField(0).orthophoto((0, 0, 1.3, 1.3), 1000 * GSD_M)[0][:TILE_PX, :TILE_PX, ::-1]
    band, transform = np.tile(np.moveaxis(picture, 2, 0), tiles), Affine(GSD_M, 0, 0, 0, -GSD_M, side_m)
    layout = {"tiled": not options.striped, "bigtiff": "YES"}
    with (
        rasterio.Env(GDAL_CACHEMAX=2**28),
        rasterio.open(ortho, "w", "GTiff", side_px, side_px, 3, FARM.crs, transform, "uint8", **layout) as raster,
    ):
        for row in range(tiles):
            raster.write(band, window=Window(0, row * TILE_PX, side_px, TILE_PX))
    del band
    diagonal = shapely.LineString([(0, 0), (side_m, side_m)]).buffer(side_m * (1 - (1 - options.share) ** 0.5) / 2**0.5)
    geopandas.GeoSeries([diagonal & shapely.box(0, 0, side_m, side_m)], crs=FARM.crs).to_crs(4326).to_file(fields)

    started = time.perf_counter()
    arguments = ["run", ortho, "--fields", fields, "--crop", "wheat", "--out", store]
    subprocess.run([sys.executable, "-m", "fieldmap", *arguments], check=True)
    peak_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print(f"{ortho.stat().st_size / 1e9:.1f} GB: {time.perf_counter() - started:.0f} s, at most {peak_mb:.0f} MB")
    ortho.unlink()
