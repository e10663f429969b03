"""Where to photograph one field: strips that cover it, or samples spread over it. All in metres."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np
import shapely
from affine import Affine
from scipy.cluster.vq import kmeans2, vq
from scipy.special import stdtrit

from fieldmap.core.arrays import Array, Points
from fieldmap.core.errors import FieldmapError
from fieldmap.imagery.frame import move, move_shape
from fieldmap.planning.flight.setup import Setup

FEWEST_SAMPLES, MOST_SAMPLES = 5, 1000
SHORTEST_LEG_M = 0.7
"""DJI refuses waypoints closer than about 0.6 m."""
LONGEST_STRIP_M, LONGEST_STRIP_S = 1000, 120
"""Longer strips are cut, so that a mission can end where a battery does."""
CANDIDATES_PER_SAMPLE = 80


@dataclass(frozen=True)
class Leg:
    """Photos evenly along a line, the first and last at its ends: a strip, a pair, or a single photo."""

    start: tuple[float, float]
    end: tuple[float, float]
    photos: int
    heading_deg: float

    @property
    def length_m(self) -> float:
        return math.dist(self.start, self.end)

    def reversed(self) -> "Leg":
        return replace(self, start=self.end, end=self.start)

    def counted(self, setup: Setup) -> shapely.Geometry:
        if setup.need.pattern == "cover" and self.photos > 1:
            ends = np.array([self.start, self.end])
            beyond = (ends - ends[::-1]) / self.length_m * setup.step_m / 2
            return shapely.LineString(ends + beyond).buffer(setup.swath_m / 2, cap_style="flat")
        turn = Affine.rotation(-self.heading_deg)
        photos = [move_shape(setup.countable, Affine.translation(*end) @ turn) for end in (self.start, self.end)]
        return shapely.union_all(photos)


def cover(flyable: shapely.Geometry, setup: Setup, setback_m: float) -> list[Leg]:
    """Strips along each part's longest side. The outer ones lie as far in as still shows the field's edge."""
    legs = []
    longest_m = min(LONGEST_STRIP_M, LONGEST_STRIP_S * setup.speed_m_s)
    for part in shapely.get_parts(flyable):
        heading = _heading(part)
        turn = Affine.rotation(-heading)
        upright = move_shape(part, ~turn)
        left, bottom, right, top = upright.bounds
        inset = min(max(setup.strip_spacing_m / 2 - setback_m, 0.3), (right - left) / 2)
        strips = math.ceil((right - left - 2 * inset) / setup.strip_spacing_m - 1e-6) + 1
        for x in np.linspace(left + inset, right - inset, strips):
            crossing = shapely.line_merge(upright.intersection(shapely.LineString([(x, bottom - 1), (x, top + 1)])))
            for line in shapely.get_parts(crossing):
                cuts = np.linspace(line.bounds[1], line.bounds[3], math.ceil(line.length / longest_m) + 1)
                ends = move(np.column_stack([np.full(len(cuts), x), cuts]), turn)
                for start, end in itertools.pairwise(ends):
                    legs.append(_leg(start, end, math.ceil(math.dist(start, end) / setup.step_m) + 1, heading))
    return legs


def sample_count(area_m2: float, setup: Setup) -> int:
    """Enough for the precision asked, by the rule for a simple random sample. An even spread does no worse."""
    places = area_m2 / (setup.countable.area + setup.pair_m * setup.along_m)
    counts = np.arange(FEWEST_SAMPLES, MOST_SAMPLES + 1)
    half_width = stdtrit(counts - 1, 0.975) * setup.need.variation * np.sqrt((1 / counts - 1 / places).clip(0))
    if half_width[-1] > setup.need.precision:
        raise FieldmapError(
            f"A precision of {setup.need.precision:g} needs over {MOST_SAMPLES:,} samples in a field. "
            "Ask for a wider --precision, or for --pattern cover."
        )
    return int(counts[np.argmax(half_width <= setup.need.precision)])


def samples(flyable: shapely.Geometry, setup: Setup, count: int) -> list[Leg]:
    """One sample in each of `count` compact pieces of about equal area.

    Each lies at random in the middle of its piece, so that the samples do not line up with tramlines.
    """
    rng = np.random.default_rng(0)
    candidates = _scatter(flyable, CANDIDATES_PER_SAMPLE * max(count, 30), rng)
    heading = _heading(flyable)
    sideways = move(np.array([[setup.pair_m / 2, 0]]), Affine.rotation(-heading))[0]
    shapely.prepare(flyable)
    fits = shapely.covers(flyable, shapely.linestrings(np.stack([candidates - sideways, candidates + sideways], 1)))
    if setup.pair_m and fits.mean() < 0.5:
        # In a narrow field the pairs lie along it, and the aircraft turns to keep their photos side by side.
        heading, sideways = heading - 90, np.array([-sideways[1], sideways[0]])
        fits = shapely.covers(flyable, shapely.linestrings(np.stack([candidates - sideways, candidates + sideways], 1)))
    piece, distance = _pieces(candidates, count)
    legs = []
    for number in np.unique(piece):
        members = np.flatnonzero(piece == number)
        central = distance[members] <= np.quantile(distance[members], 0.25)
        chosen = members[np.argmax(2 * fits[members] + central)]
        half = sideways * fits[chosen]
        legs.append(_leg(candidates[chosen] - half, candidates[chosen] + half, 2, heading))
    return legs


def _leg(start: Points, end: Points, photos: int, heading: float) -> Leg:
    if math.dist(start, end) < SHORTEST_LEG_M:
        end, photos = start, 1
    return Leg((float(start[0]), float(start[1])), (float(end[0]), float(end[1])), photos, heading)


def _heading(area: shapely.Geometry) -> float:
    """The bearing of the area's long side, from 0 to 180."""
    east, north = max(np.diff(shapely.get_coordinates(area.oriented_envelope), axis=0), key=lambda side: side @ side)
    return round(math.degrees(math.atan2(east, north)), 2) % 180


def _scatter(area: shapely.Geometry, count: int, rng: np.random.Generator) -> Points:
    """Points at random within the area, as quickly in a thin or scattered one as in a square."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(area))
    share = np.cumsum(shapely.area(triangles))
    chosen = np.searchsorted(share, (np.arange(count) + 0.5) / count * share[-1])
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[rng.permutation(chosen), :3]
    return np.einsum("nc,ncx->nx", rng.dirichlet(np.ones(3), count), corners)


def _pieces(points: Points, count: int) -> tuple[Array, Array]:
    """k-means: each point's piece, and its distance from that piece's centre."""
    seeds, gap = [0], np.full(len(points), np.inf)
    while len(seeds) < count:
        gap = np.minimum(gap, np.hypot(*(points - points[seeds[-1]]).T))
        seeds.append(int(gap.argmax()))
    return vq(points, kmeans2(points, points[seeds], 15, minit="matrix")[0])
