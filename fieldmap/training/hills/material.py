"""What a model for hills learns from besides drawn ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.crops.rice.classify import cut_crops
from fieldmap.crops.rice.layers import DAMAGED, UNCLASSIFIED
from fieldmap.training.hills.closeups import Closeup
from fieldmap.training.hills.crops import COARSEST_MM, Crops, draw_crops
from fieldmap.training.hills.scenes import Scene

MOST_REPEATS = 20


@dataclass(frozen=True)
class Material:
    closeups: Sequence[Closeup] = ()
    labelled: Sequence[Scene] = ()
    labelled_share: float = 0.1
    """Of the finder's pictures. Labelled hills of each state are repeated up to this share of the drawn ones."""

    @property
    def states(self) -> Array:
        """Of every labelled hill, as far as its photo is sharp enough to show it."""
        each = (np.where(scene.gsd_mm <= COARSEST_MM, scene.state, UNCLASSIFIED) for scene in self.labelled)
        return np.concatenate([np.zeros(0, int), *each])

    def crops(self, count: int, size_px: int, seed: int) -> Crops:
        parts = [draw_crops(count, size_px, self.closeups, seed)]
        states, rng = self.states, np.random.default_rng(seed)
        repeats = np.zeros(len(states), int)
        for state in range(DAMAGED + 1):
            hills = rng.permutation(np.flatnonzero(states == state))
            np.add.at(repeats, np.resize(hills, min(int(self.labelled_share * count), MOST_REPEATS * len(hills))), 1)
        starts = np.cumsum([len(scene.state) for scene in self.labelled], dtype=int)
        for scene, own in zip(self.labelled, np.split(repeats, starts), strict=False):
            xy_m = scene.xy.repeat(own, axis=0) * scene.gsd_mm / 1000
            parts.append(Crops(cut_crops(scene.image, scene.gsd_mm, xy_m, size_px), scene.state.repeat(own)))
        return Crops.join(parts)
