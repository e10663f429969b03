"""Maize's layer and its columns in `field_summary`."""

from fieldmap.core import palettes
from fieldmap.core.layers import MEASURED, RESULT_KEY, Column, Layer, Theme, with_interval

_LEAVES = with_interval("leaves", "Leaves per plant that are visible from above", "leaves")
_LAG = with_interval("leaf_lag", "Leaf lag: leaves expected less leaves seen", "leaves")
_STAND = with_interval("plants_m2", "Stand density", "plants/m²")
_RATE = with_interval("leaf_rate", "Leaf appearance rate, fitted over the season's flights", "leaves/day")
_GAINED = with_interval("lag_gained", "Leaf lag gained since the season's first flight, from the fitted rate", "leaves")
_BASIS = Column("lag_basis", "TEXT", "What the expected leaves rest on: thermal time, reference area or best part")

LAG = Theme("leaf_lag", "Leaf lag", palettes.WORSE, (0.5, 1, 1.5, 2), unit="leaves")
STRESS = Theme(
    "stress",
    "Drought stress",
    (palettes.BLUE, palettes.YELLOW, palettes.VERMILION),
    categories=("none", "mild", "severe"),
)
LEAVES = Theme("leaves", "Leaves per plant", palettes.VIRIDIS, (2.5, 3, 3.5, 4, 5, 6, 7), unit="leaves")
STAND = Theme("plants_m2", "Stand density", palettes.VIRIDIS, (3, 4, 5, 6, 7, 8, 9), unit="plants/m²")

DROUGHT = Layer(
    "drought",
    "Maize leaf lag by cell. Drought is its likely cause, but poor nutrition and compaction delay leaves too",
    "MultiPolygon",
    (
        *RESULT_KEY,
        Column("plants", "INTEGER", "Plants counted on the observed ground; empty where none of the cell was seen"),
        Column("observed_m2", "REAL", "Ground of the cell that was photographed and counted", "m²"),
        *_STAND,
        *_LEAVES,
        *_LAG,
        _BASIS,
        Column("stress", "TEXT", "none, mild or severe; empty where the interval of the lag does not settle it"),
        *_RATE,
        *_GAINED,
        MEASURED,
        Column("unverified", "BOOLEAN", "True until the model has been checked on real photos from above"),
    ),
    (LAG, STRESS, LEAVES, STAND),
)

LAYERS = (DROUGHT,)
THEMES = (LAG, LEAVES, STAND)
SUMMARY = (
    *_LEAVES,
    *_LAG,
    *_STAND,
    *with_interval("leaves_expected", "Leaves per plant that a watered crop would show from above", "leaves"),
    _BASIS,
    *_RATE,
    *_GAINED,
    Column("stressed_pct", "REAL", "Share of the field in cells classed as mild or severe", "%"),
)
