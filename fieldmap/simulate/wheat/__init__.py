"""A wheat canopy drawn by code, with the true position of every ear."""

from fieldmap.simulate.wheat.field import WheatField
from fieldmap.simulate.wheat.stand import CANOPY_M, ThinPatch

__all__ = ["CANOPY_M", "ThinPatch", "WheatField"]
