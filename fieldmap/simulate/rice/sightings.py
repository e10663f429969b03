"""A survey of a stand without drawing it, for checking what happens after the hills are found."""

import numpy as np
import shapely
from affine import Affine
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array
from fieldmap.crops.base import Sighting
from fieldmap.crops.rice.crop import MARGIN_M
from fieldmap.crops.rice.find import Candidates
from fieldmap.crops.rice.layers import MISSING, UNCLASSIFIED
from fieldmap.crops.rice.picture import arrange
from fieldmap.crops.rice.rows.layout import Spacing
from fieldmap.crops.rice.seams import RIM_M
from fieldmap.crops.rice.stored import pack
from fieldmap.imagery.frame import move
from fieldmap.simulate.rice.stand import Stand


def sight(
    stand: Stand, shares: Array, rng: np.random.Generator, pose_sd_m: float = 0.025, sharp: Array | bool = True
) -> list[Sighting]:
    """What photos with these shares would store if they found every hill, each with its own error of pose."""
    hills, sightings = stand[stand.state != MISSING], []
    tree = KDTree(hills.xy)
    for share, classified in zip(shares, np.broadcast_to(sharp, len(shares)), strict=True):
        view, centre = share.buffer(MARGIN_M, join_style="mitre"), share.centroid.coords[0]
        near = hills[np.array(tree.query_ball_point(centre, shapely.minimum_bounding_radius(view) + 1), int)]
        error = Affine.translation(*rng.normal(0, pose_sd_m, 2)) @ Affine.rotation(
            rng.normal(0, 15 * pose_sd_m), centre
        )
        xy = move(near.xy, error) + rng.normal(0, 0.003, near.xy.shape)
        shown = shapely.contains_xy(view, xy)
        state = near.state[shown] if classified else np.full(shown.sum(), UNCLASSIFIED)
        reading = arrange(Candidates(xy[shown], np.ones(len(state))), state, view.buffer(-0.04), Spacing())
        stored = reading.positions[shapely.contains_xy(share.buffer(RIM_M), reading.positions.xy)]
        arrays = pack(stored, reading.row_spacing_m, reading.bare, bool(classified))
        judged = share.difference(reading.unjudged)
        sightings.append(Sighting(judged, share.area - judged.area, 1 if classified else 5, 0.01, arrays.copy))
    return sightings


def tile(area: shapely.Geometry, width_m: float, height_m: float) -> Array:
    """The area cut into rectangular shares."""
    west, south, east, north = area.bounds
    x, y = np.meshgrid(np.arange(west, east, width_m), np.arange(south, north, height_m))
    shares = shapely.intersection(shapely.box(x, y, x + width_m, y + height_m).ravel(), area)
    return shares[shapely.area(shares) > 1e-4]
