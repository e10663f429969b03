"""A quick picture of any flight or GeoTIFF, however coarse, to draw fields over."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.parallel import Progress, silent
from fieldmap.fields.shares import shares_of
from fieldmap.imagery.frame import Frame
from fieldmap.imagery.patch import Needs
from fieldmap.imagery.sources import open_imagery
from fieldmap.survey.canvas import Canvas

LONGEST_PX = 5000
MOST_PAIRS = 10


@dataclass(frozen=True)
class Backdrop:
    frame: Frame
    canvas: Canvas
    extent: shapely.Geometry
    """In longitude and latitude."""


def make_backdrop(imagery: Path, progress: Progress = silent) -> Backdrop:
    """Photos are laid side by side by their tags, on level ground. Nothing is stitched, counted or stored."""
    opened = open_imagery(imagery, progress=progress)
    sources = opened.place(Needs.of_bare_ground(), progress=progress, most_pairs=MOST_PAIRS).sources
    if sources:
        area = shapely.box(*shapely.total_bounds([source.countable() for source in sources]))
        longest_m = np.ptp(np.reshape(area.bounds, (2, 2)), axis=0).max()
        canvas = Canvas(area, max(1000 * longest_m / LONGEST_PX, min(source.gsd_mm for source in sources)))
        shares = shares_of(area, sources)
        for done, (source, share) in enumerate(zip(sources, shares, strict=True), 1):
            try:
                if not share.is_empty:
                    canvas.paste_source(source, share)
            except UnusableImage:
                pass  # a gap in a backdrop does no harm
            progress("Laying out the backdrop", done, len(sources))
        if canvas.image.any():
            return Backdrop(opened.frame, canvas, opened.frame.unproject(area))
    raise FieldmapError(f"Nothing in {imagery} can be placed on a map. Choose drone photos or a GeoTIFF.")
