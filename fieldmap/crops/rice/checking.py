"""How a person checks the hills of a flight."""

from collections.abc import Mapping

import numpy as np

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.review import Figure, Review
from fieldmap.crops.rice.layers import DAMAGED, FLOATING, MISSING, STATES
from fieldmap.crops.rice.stored import NO_ROW


def _amounts(states: Array) -> dict[str, Array]:
    faults = {"miss": states == MISSING, "floating": states == FLOATING, "damaged": states == DAMAGED}
    return faults | {"positions": np.ones(len(states)), "classified hills": states <= DAMAGED}


def _row_bearing(arrays: Mapping[str, Array], place: Points) -> float:
    in_rows = np.flatnonzero(arrays["bearing_deg"] != NO_ROW)
    if not len(in_rows):
        return 90
    return float(arrays["bearing_deg"][in_rows[np.linalg.norm(arrays["xy"][in_rows] - place, axis=1).argmin()]])


REVIEW = Review(
    "classes",
    "Give each planting position inside the frame one dot of the right class. A hill that floated away is floating, "
    "not also missing. Leave a hill unclassified if the picture is too coarse. Mark no gaps on wide bare ground, "
    "which is counted apart.",
    size_m=(1.5, 0.6),
    marks=lambda arrays: (arrays["xy"], arrays["state"].astype(int)),
    amounts=_amounts,
    # A gap does not show whether its photo was sharp, so the classes are checked as shares of the classified hills.
    figures={
        "miss_pct": Figure("miss", "positions", 100),
        "floating_pct": Figure("floating", "classified hills", 100),
        "damaged_pct": Figure("damaged", "classified hills", 100),
    },
    classes=STATES,
    rare=(MISSING, FLOATING, DAMAGED),
    bearing_deg=_row_bearing,
)
