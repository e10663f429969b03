"""An orthomosaic, read a block at a time."""

import datetime
import itertools
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio.features
import shapely
from affine import Affine
from rasterio.windows import Window

from fieldmap.core.arrays import Array, Points
from fieldmap.core.errors import FieldmapError
from fieldmap.core.parallel import Progress, silent
from fieldmap.imagery.decode import digest_of
from fieldmap.imagery.frame import Frame, linearised, move, move_shape, warp_matrix
from fieldmap.imagery.geotiff.bands import Bands, find_bands
from fieldmap.imagery.geotiff.raster import CACHE_BYTES, SharedRaster, open_raster, pixel_bytes, to_lonlat, to_raster
from fieldmap.imagery.listing import OUTSIDE, Listing, Placement
from fieldmap.imagery.patch import Needs, Patch, Source, lay_out

SCALE_SD = 0.01
BLOCK_PX = 2880
"""The side of a block at the working resolution."""
FLATTEST = 8
MOST_BLOCKS = 500_000


@dataclass(frozen=True)
class OrthoBlock:
    path: Path
    digest: str
    bands: Bands
    box: tuple[int, ...]
    """Left, top, right and bottom in the file's pixels."""
    transform: Affine
    """From the file's pixels to the flight's frame, around this block."""
    shared: SharedRaster | None = None
    """The blocks of a striped file read through one handle, or each would decode the file's whole width again."""
    scale_sd: float = SCALE_SD

    @property
    def gsd_mm(self) -> float:
        return 1000 * abs(self.transform.determinant) ** 0.5

    @property
    def centre(self) -> Points:
        return move(np.reshape(self.box, (2, 2)).mean(axis=0), self.transform)

    def countable(self) -> shapely.Geometry:
        return move_shape(shapely.box(*self.box), self.transform)

    def to_pixels(self, ground: Points) -> Points:
        return move(ground, ~self.transform)

    def to_ground(self, pixels: Points) -> Points:
        return move(pixels, self.transform)

    def read(self, area: shapely.Geometry, needs: Needs) -> Patch:
        gsd_mm = needs.gsd_for(self.gsd_mm)
        transform, size = lay_out(area, np.array([self.transform.a, self.transform.d]), gsd_mm)
        with self.shared.opened() if self.shared else open_raster(self.path) as raster:
            low, high = np.reshape(move_shape(area, ~self.transform).bounds, (2, 2))
            low, high = (low - 2).clip(0).astype(int), np.minimum(high + 3, raster.shape[::-1]).astype(int)
            window = Window(*low, *(high - low))
            image, valid = self.bands.read(raster, window, max(1, int(1.05 * gsd_mm / self.gsd_mm)))
        read = self.transform @ Affine.translation(*low) @ Affine.scale(*((high - low) / valid.shape[::-1]))
        seen = move_shape(_outline(valid), read)
        centres = warp_matrix(~transform @ read)
        image = cv2.warpAffine(cv2.bitwise_and(image, image, mask=valid), centres, size)
        return Patch(image, transform, seen, self.gsd_mm)

    def describe(self) -> dict[str, Any]:
        place = {"box": self.box, "transform": self.transform[:6], "bands": asdict(self.bands)}
        return {"kind": "ortho", "path": str(self.path), "digest": self.digest} | place

    @classmethod
    def restore(cls, described: dict[str, Any]) -> "OrthoBlock":
        bands = Bands(**described["bands"] | {"rgb": tuple(described["bands"]["rgb"])})
        place = tuple(described["box"]), Affine(*described["transform"])
        return cls(Path(described["path"]), described["digest"], bands, *place)


@dataclass(frozen=True)
class Orthomosaic:
    path: Path
    bands: Bands
    crs: str
    transform: Affine
    size: tuple[int, int]
    row_bytes: int
    """Of a striped file, which can only be decoded in whole rows. 0 if it is tiled."""
    date: datetime.date | None = None
    """A mosaic's tags say when it was stitched, not when it was flown."""

    @classmethod
    def open(cls, path: Path, bands: tuple[int, ...] | None = None) -> "Orthomosaic":
        with open_raster(path) as raster:
            row_bytes = raster.width * pixel_bytes(raster) if raster.block_shapes[0][1] == raster.width else 0
            place = raster.crs.to_wkt(), raster.transform, raster.shape[::-1]
            found = cls(path, find_bands(raster, bands), *place, row_bytes)
        if not (abs(found.lonlat) <= [180, 90]).all():
            raise FieldmapError(f"{path} lies off the Earth in its coordinate system. Assign the right one in QGIS.")
        return found

    @property
    def lonlat(self) -> Points:
        """Places all over the mosaic."""
        return to_lonlat(self.crs, move(np.indices((5, 5)).reshape(2, -1).T / 4 * self.size, self.transform))

    @property
    def frame(self) -> Frame:
        return Frame.around(self.lonlat)

    def place(
        self,
        needs: Needs,
        canopy_m: float | None = None,
        area: shapely.Geometry | None = None,
        progress: Progress = silent,
        most_pairs: int | None = None,
    ) -> Placement:
        """Cut the mosaic into blocks. It has its own scale, so the arguments for measuring one are not used."""
        frame, digest, whole = self.frame, digest_of(self.path), shapely.box(0, 0, *self.size)
        middle = OrthoBlock(
            self.path, digest, self.bands, (0, 0, *self.size), self._to_ground(frame, np.divide(self.size, 2))
        )
        listing = Listing(self.path, digest, footprint=middle.countable(), gsd_mm=middle.gsd_mm)
        listing.height_source, listing.scale_sd_pct = "orthomosaic", 100 * SCALE_SD
        if area is not None and not area.intersects(listing.footprint):
            listing.reason = OUTSIDE
        elif middle.gsd_mm > needs.coarsest_gsd_mm:
            listing.reason = (
                f"At {middle.gsd_mm:.1f} mm/px it is too coarse to count; "
                f"the limit is {needs.coarsest_gsd_mm:g} mm/px. Export it at full resolution, or fly lower."
            )
        if listing.reason:
            return Placement([], {self.path: listing})

        wanted = whole
        if area is not None:
            near = frame.unproject(area.intersection(middle.countable().buffer(1)))
            wanted = move_shape(shapely.transform(near, lambda lonlat: to_raster(self.crs, lonlat)), ~self.transform)
        blocks = replace(middle, shared=SharedRaster(self.path) if self.row_bytes else None)
        sources: list[Source] = [
            replace(blocks, box=box, transform=self._to_ground(frame, np.reshape(box, (2, 2)).mean(axis=0)))
            for box in self._boxes(needs.gsd_for(middle.gsd_mm) / middle.gsd_mm, wanted)
        ]
        return Placement(sources, {self.path: listing})

    def _boxes(self, shrink: float, wanted: shapely.Geometry) -> list[tuple[int, ...]]:
        side = BLOCK_PX * min(shrink, 1.25 if shrink < 1.9 else 2.5)  # bounds the pixels read for a block
        # Blocks are made flatter until the rows under them stay in GDAL's cache.
        wide = float(np.clip(side * self.row_bytes / (CACHE_BYTES / 2), 1, FLATTEST))
        steps = int(np.ceil(side * wide)), int(side / wide)
        if np.prod(np.ceil(np.divide(self.size, steps))) > MOST_BLOCKS:
            raise FieldmapError(f"{self.path} is too large to read. Export the part that covers the fields.")
        shapely.prepare(wanted)
        corners = itertools.product(range(0, self.size[1], steps[1]), range(0, self.size[0], steps[0]))
        boxes = [(x, y, min(x + steps[0], self.size[0]), min(y + steps[1], self.size[1])) for y, x in corners]
        return [box for box in boxes if wanted.intersects(shapely.box(*box))]

    def _to_ground(self, frame: Frame, pixel: Points) -> Affine:
        return linearised(lambda near: frame.xy(to_lonlat(self.crs, move(near, self.transform))), pixel, (1000, 1000))


def _outline(valid: Array) -> shapely.Geometry:
    """The valid ground in pixels, to the nearest eight. Specks of mask are too small to hide a plant."""
    height, width = valid.shape
    if valid.all():
        return shapely.box(0, 0, width, height)
    size = (max(1, width // 8), max(1, height // 8))
    coarse = (cv2.resize(valid * 255, size, interpolation=cv2.INTER_AREA) > 127).view(np.uint8)
    if coarse.size > 8:
        coarse = rasterio.features.sieve(coarse, 8)
    shapes = rasterio.features.shapes(coarse, coarse, transform=Affine.scale(width / size[0], height / size[1]))
    parts = [shapely.make_valid(shapely.geometry.shape(shape)) for shape, _ in shapes]
    return shapely.union_all(parts) if parts else shapely.Polygon()
