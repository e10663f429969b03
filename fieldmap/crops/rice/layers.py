"""Rice's layers and its columns in `field_summary`."""

from fieldmap.core import palettes
from fieldmap.core.layers import MEASURED, RESULT_KEY, Column, Layer, Theme, with_interval

STATES = ("qualified", "floating", "damaged", "missing", "unclassified")
"""In arrays, a state is its place here."""
QUALIFIED, FLOATING, DAMAGED, MISSING, UNCLASSIFIED = range(len(STATES))

_RATES = (
    *with_interval("miss_pct", "Planting positions with no hill", "%"),
    *with_interval("floating_pct", "Planting positions whose hill floats", "%"),
    *with_interval("damaged_pct", "Planting positions whose hill is bent or cut", "%"),
)
_UNVERIFIED = Column("unverified", "BOOLEAN", "True if it rests on a model that was never scored on real drone photos")

MISS_RATE = Theme("miss_pct", "Missing hills", palettes.WORSE, (2.5, 5, 10, 20), unit="%")
FLOATING_RATE = Theme("floating_pct", "Floating hills", palettes.WORSE, (1.5, 3, 6, 12), unit="%")
DAMAGED_RATE = Theme("damaged_pct", "Damaged hills", palettes.WORSE, (2, 4, 8, 16), unit="%")
STATE = Theme(
    "state",
    "Hills",
    (palettes.GREEN, palettes.SKY, palettes.ORANGE, palettes.VERMILION, palettes.GREY),
    categories=STATES,
)

HILLS = Layer(
    "hills",
    "Missing, floating and damaged rice hills, or every hill if that was asked for",
    "Point",
    (
        *RESULT_KEY,
        Column("state", "TEXT", "qualified, floating, damaged, missing, or unclassified where the imagery is coarse"),
        Column(
            "run",
            "INTEGER",
            "Missing hills: how many are missing one after another in the row. Empty for other hills",
        ),
        Column(
            "row_bearing_deg",
            "REAL",
            "Direction of the row here, clockwise from north, 0 to 180. Empty where no row was found",
            "°",
        ),
        _UNVERIFIED,
    ),
    (STATE,),
)
TRANSPLANT_QUALITY = Layer(
    "transplant_quality",
    "Rice transplanting by cell, as percentages of planting positions",
    "MultiPolygon",
    (
        *RESULT_KEY,
        Column("positions", "INTEGER", "Planting positions on the judged ground; empty where none of it was judged"),
        Column("classified", "INTEGER", "Of those, positions in imagery sharp enough for floating and damaged hills"),
        Column("observed_m2", "REAL", "Ground of the cell that was photographed and judged", "m²"),
        *_RATES,
        MEASURED,
        _UNVERIFIED,
    ),
    (MISS_RATE, FLOATING_RATE, DAMAGED_RATE),
)


def _limit(rate: str, name: str) -> tuple[Column, Column]:
    return (
        Column(f"{rate}_limit_pct", "REAL", f"Most {name} hills allowed", "%"),
        Column(
            f"{rate}_verdict",
            "TEXT",
            f"{name.capitalize()} hills against their limit: within, over, or unclear if the interval spans it",
        ),
    )


LAYERS = (TRANSPLANT_QUALITY, HILLS)
THEMES = (MISS_RATE, FLOATING_RATE, DAMAGED_RATE)
SUMMARY = (
    *_RATES,
    Column("miss_pct_raw", "REAL", "Missing hills by the model alone, before any check", "%"),
    Column("floating_pct_raw", "REAL", "Floating hills by the model alone, before any check", "%"),
    Column("damaged_pct_raw", "REAL", "Damaged hills by the model alone, before any check", "%"),
    *_limit("miss", "missing"),
    *_limit("floating", "floating"),
    *_limit("damaged", "damaged"),
    Column("positions", "INTEGER", "Planting positions on the judged ground"),
    Column("classified", "INTEGER", "Of those, positions in imagery sharp enough for floating and damaged hills"),
    Column("row_spacing_m", "REAL", "Distance between rows", "m"),
    Column("hill_spacing_m", "REAL", "Distance between hills in a row", "m"),
    Column("row_bearing_deg", "REAL", "Direction of most rows, clockwise from north, 0 to 180", "°"),
    Column("spacing_cv_pct", "REAL", "Coefficient of variation of hill spacing, gaps and doubles left out", "%"),
    Column("spacing_even_pct", "REAL", "Distances between hills that lie within 0.5 to 1.5 spacings", "%"),
    Column("double_pct", "REAL", "Distances between hills under half a spacing", "%"),
    Column("transplanted", "DATE", "Day of transplanting"),
)
