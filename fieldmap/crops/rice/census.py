"""All the positions of one field, gathered one image at a time."""

from dataclasses import dataclass, field

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.crops.base import FieldSurvey, Sighting
from fieldmap.crops.rice.layers import DAMAGED, FLOATING, MISSING, STATES
from fieldmap.crops.rice.patches import Planting, empty_patches
from fieldmap.crops.rice.seams import count_once
from fieldmap.crops.rice.spacing import Spacings
from fieldmap.crops.rice.stored import bare_ground, bearings, headings
from fieldmap.fields.shapes import polygons_of
from fieldmap.stats.correction import Correction
from fieldmap.stats.surface import Tally

LISTED = ("xy", "state", "run", "bearing_deg")
COLUMNS = 5 + len(STATES)
"""Of an entry: image, cell, area, whether sharp, whether in rows, and the positions in each state."""


@dataclass
class Census:
    survey: FieldSurvey
    spacings: Spacings = field(default_factory=Spacings)
    _entries: list[Array] = field(default_factory=list)
    _listed: list[dict[str, Array]] = field(default_factory=list)

    @classmethod
    def take(cls, survey: FieldSurvey) -> "Census":
        census = cls(survey)
        sightings = [sighting for sighting in survey.sightings if not sighting.share.is_empty]
        bare, owners = [], []
        for number, (sighting, arrays, counted) in enumerate(count_once(sightings)):
            open_ground = polygons_of(bare_ground(arrays).intersection(sighting.share))
            sharp = bool(arrays["classified"][0])
            if not open_ground.is_empty:
                bare.append(open_ground)
                owners.append((number, sharp))
            census.spacings.add(arrays, counted)
            planted = sighting.share.difference(open_ground) if not open_ground.is_empty else sighting.share
            census._add(number, planted, {name: arrays[name][counted] for name in LISTED}, sharp)
        census._add_patches(sightings, np.array(bare, object), owners)
        return census

    def tally(self, state: int, checked: Correction | None = None) -> Tally:
        """The positions in that state, of all those in which it could be seen."""
        image, cell, area_m2, sharp, in_rows, *states = np.concatenate([np.zeros((0, COLUMNS)), *self._entries]).T
        seen, positions, total = (sharp > 0) | (state == MISSING), np.sum(states, axis=0), states[state]
        if checked:
            # Checks say nothing of empty patches, and take the classes as shares of the hills.
            base = positions if state == MISSING else positions - states[MISSING]
            total = np.where(in_rows, checked.factor * total + checked.shift * base, total)
        return Tally(image.astype(int), cell.astype(int), area_m2 * seen, total * seen, positions * seen)

    def listed(self) -> dict[str, Array]:
        """The positions that go in the layer of hills."""
        empty = {"xy": np.zeros((0, 2))} | dict.fromkeys(LISTED[1:], np.zeros(0, np.uint8))
        return {name: np.concatenate([part[name] for part in (empty, *self._listed)]) for name in LISTED}

    def _add(
        self, image: int, ground: shapely.Geometry, positions: dict[str, Array], sharp: bool, in_rows: bool = True
    ) -> None:
        grid, state = self.survey.grid, positions["state"]
        located = grid.locate(positions["xy"])
        touched, areas_m2 = grid.overlap(ground)
        # A hill taken over from a neighbour may lie just outside this image's ground.
        cells = np.union1d(touched, located[located >= 0])
        entry = np.zeros((len(cells), COLUMNS))
        entry[:, :5], entry[:, 1] = (image, 0, 1e-6, sharp, in_rows), cells
        entry[np.searchsorted(cells, touched), 2] += areas_m2
        np.add.at(entry, (np.searchsorted(cells, located[located >= 0]), 5 + state[located >= 0]), 1)
        self._entries.append(entry)
        every = self.survey.settings.get("all_hills")
        wanted = (np.isin(state, (FLOATING, DAMAGED, MISSING)) | bool(every)) & (located >= 0)
        self._listed.append({name: part[wanted] for name, part in positions.items()})

    def _add_patches(self, sightings: list[Sighting], bare: Array, owners: list[tuple[int, bool]]) -> None:
        """Empty patches can be larger than a photo, so they are judged on the whole field."""
        if not len(bare) or not self.spacings.known:
            return
        listed = self.listed()
        long = listed["run"] >= 3
        planting = Planting(
            self.spacings.row_m,
            self.spacings.hill_m,
            complex(headings(np.array(self.spacings.bearing_deg))),
            listed["xy"][long],
            headings(listed["bearing_deg"][long]),
        )
        joined = shapely.union_all(shapely.buffer(bare, 0.002, quad_segs=1))
        tree = shapely.STRtree(bare)
        for patch in empty_patches(joined, np.array([sighting.share for sighting in sightings], object), planting):
            for piece in tree.query(patch.area, "intersects"):
                ground = polygons_of(bare[piece].intersection(patch.area))
                inside = shapely.contains_xy(ground, patch.xy)
                positions = {
                    "xy": patch.xy[inside],
                    "state": np.full(inside.sum(), MISSING, np.uint8),
                    "run": patch.run[inside].clip(0, 255).astype(np.uint8),
                    "bearing_deg": bearings(np.full(inside.sum(), patch.heading)),
                }
                self._add(owners[piece][0], ground, positions, owners[piece][1], in_rows=False)
