"""Places that may be hills, by a network, by a band-pass filter, or by Otsu's threshold."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import expit

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.core.columns import Columns
from fieldmap.crops.rice.contrast import STRIP_PX, Contrast
from fieldmap.crops.rice.outlines import segment
from fieldmap.crops.rice.rows.lattice import fit_lattice, tree_of
from fieldmap.models.model import Model
from fieldmap.models.tiles import peaks, tiles

FINDERS = ("network", "band-pass", "otsu")
STRIDE, PEAK_PX = 2, 7
APART_M = 0.07
"""Two finds nearer than this are one hill."""
DEVIATIONS = 4.5
"""A band-pass peak this far above the ground's noise is as likely a hill as not."""
FAINTEST = 0.17
SPECK = (0.08, 0.2, 0.35)
"""Of its neighbours' greenness: with these a find is a speck, a hill only if it fills a gap, and beyond doubt."""
SMALLEST_M2 = 0.00015


@dataclass(frozen=True)
class Candidates(Columns):
    xy: Points
    """Metres right and down from the picture's corner."""
    score: Array
    """About the chance of being a hill, before the rows have their say."""

    def thinned(self) -> "Candidates":
        """The best of any that lie together."""
        pairs = tree_of(self.xy).query_pairs(APART_M, output_type="ndarray")
        better, worse = np.where(self.score[pairs[:, :1]] >= self.score[pairs[:, 1:]], pairs, pairs[:, ::-1]).T
        kept, before = np.ones(len(self.score), bool), np.zeros(0, bool)
        while not np.array_equal(kept, before):  # a find that is dropped itself drops no other
            kept, before = np.bincount(worse[kept[better]], minlength=len(kept)) == 0, kept
        return self[kept]


def find_candidates(image: Pixels, gsd_mm: float, contrast: Contrast, model: Model) -> Candidates:
    if model.card["finder"] == "otsu":
        return by_otsu(image, gsd_mm)
    plain = by_band_pass(contrast)
    return plain if model.card["finder"] == "band-pass" else _combine(by_network(contrast, model), plain, contrast)


def by_otsu(image: Pixels, gsd_mm: float) -> Candidates:
    """Zhu and others: the centroids of what is left after a threshold, a closing and the removal of specks."""
    _, _, sizes, centres = cv2.connectedComponentsWithStats(segment(image, gsd_mm))
    kept = sizes[1:, cv2.CC_STAT_AREA] * (gsd_mm / 1000) ** 2 >= SMALLEST_M2
    return Candidates((centres[1:][kept] + 0.5) * gsd_mm / 1000, np.ones(kept.sum()))


def by_band_pass(contrast: Contrast) -> Candidates:
    places, heights, halo = [], [], PEAK_PX // 2
    for top in range(0, len(contrast.band), STRIP_PX):
        rows = slice(max(top - halo, 0), top + STRIP_PX + halo)
        height = contrast.band[rows] / contrast.deviation[rows]
        row, column = peaks(height, DEVIATIONS - 1.5, PEAK_PX)
        owned = (row + rows.start) // STRIP_PX == top // STRIP_PX
        places.append(np.column_stack([column, row + rows.start])[owned])
        heights.append(height[row, column][owned])
    xy = (np.concatenate(places) + 0.5) * contrast.pixel_m
    return Candidates(xy, expit(np.concatenate(heights) - DEVIATIONS)).thinned()


def by_network(contrast: Contrast, model: Model) -> Candidates:
    network, places, scores = model.network("finder"), [], []
    # Nothing stands out from its surroundings at 128, and tiles are padded with 0.
    for tile in tiles(contrast.picture ^ 128):
        heat, *shift = network((tile.image ^ 128)[None])[0][0]
        row, column = peaks(heat, -3.5)
        cells = np.column_stack([column + shift[0][row, column], row + shift[1][row, column]]) + 0.5
        xy = tile.origin + cells * STRIDE
        owned = tile.owns(xy)
        places.append(xy[owned] * contrast.pixel_m)
        scores.append(expit(heat[row, column][owned].astype(float)))
    found = Candidates(np.concatenate(places), np.concatenate(scores))
    return found[contrast.seen[contrast.index(found.xy)]].thinned()


def _combine(learned: Candidates, plain: Candidates, contrast: Contrast) -> Candidates:
    """The network has only seen drawn paddies, so it shares the decision with a filter that learned nothing."""
    clear = plain[plain.score > 0.5]
    if len(clear.score):
        agreed = tree_of(learned.xy[learned.score > 0.5]).query(clear.xy)[0] < APART_M
        if agreed.mean() < 0.6 and (lattice := fit_lattice(clear.xy)) and np.median(lattice.order) > 0.5:
            return plain  # plain rows that the network does not see: this ground is beyond what it knows
    height = contrast.peak(learned.xy) / contrast.deviation[contrast.index(learned.xy)]
    evidence = (0.4 * (height - DEVIATIONS)).clip(-0.7, 1.0)
    odds = learned.score / (1 - learned.score + 1e-6) * np.exp(evidence)
    # A clear peak stays a candidate whatever the network says, so that the rows can still claim it.
    both = Candidates(learned.xy, odds / (1 + odds)) + Candidates(clear.xy, 0.3 * clear.score)
    both = _against_neighbours(both, contrast)
    return both[both.score > FAINTEST].thinned()


def _against_neighbours(found: Candidates, contrast: Contrast) -> Candidates:
    """On smooth water any speck stands out from the noise, but it is far fainter than the hills around it."""
    likely, strength = found.score > 0.5, contrast.peak(found.xy)
    if likely.sum() < 8:
        return found
    faint, score = strength < SPECK[-1] * strength[likely].max(), found.score.copy()
    near = tree_of(found.xy[likely]).query(found.xy[faint], min(12, likely.sum()))[1]
    usual = np.maximum(np.median(strength[likely][near], axis=1), 0.5 * np.median(strength[likely]))
    score[faint] *= np.interp(strength[faint] / usual.clip(1e-6), SPECK, (0, 0.45, 1))
    return Candidates(found.xy, score)
