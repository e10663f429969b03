"""Wheat's layers and its columns in `field_summary`."""

from fieldmap.core import palettes
from fieldmap.core.layers import MEASURED, RESULT_KEY, Column, Layer, Theme, with_interval

_DENSITY = with_interval("ears_m2", "Ears per square metre", "ears/m²")
_YIELD = with_interval("yield_t_ha", "Yield: ears times ear mass", "t/ha")

YIELD = Theme("yield_t_ha", "Yield", palettes.VIRIDIS, (3, 4.5, 6, 6.75, 7.5, 9, 10.5), unit="t/ha")
DENSITY = Theme("ears_m2", "Ear density", palettes.VIRIDIS, (200, 300, 400, 475, 550, 625, 700), unit="ears/m²")
ZONES = Theme(
    "zone", "Yield zones", (palettes.VERMILION, palettes.YELLOW, palettes.BLUE), categories=("low", "average", "high")
)

YIELD_MAP = Layer(
    "yield_map",
    "Wheat yield by cell. It shows ears times one ear mass, so only the number of ears varies",
    "MultiPolygon",
    (
        *RESULT_KEY,
        *_YIELD,
        Column("zone", "TEXT", "low, average or high: more than 10% under, within 10% of, or over the field's mean"),
        MEASURED,
        Column("yield_assumed", "BOOLEAN", "True if the ear mass is a default rather than the user's"),
    ),
    (YIELD, ZONES),
)
EAR_DENSITY = Layer(
    "ear_density",
    "Wheat ears by cell",
    "MultiPolygon",
    (
        *RESULT_KEY,
        Column("ears", "INTEGER", "Ears counted on the observed ground; empty where none of the cell was seen"),
        Column("observed_m2", "REAL", "Ground of the cell that was photographed and counted", "m²"),
        *_DENSITY,
        MEASURED,
    ),
    (DENSITY,),
)

LAYERS = (YIELD_MAP, EAR_DENSITY)
THEMES = (YIELD, DENSITY)
SUMMARY = (
    *_DENSITY,
    *_YIELD,
    *with_interval("yield_t", "The field's whole yield", "t"),
    Column("ears_m2_raw", "REAL", "Ears per square metre as the model counted them, before any correction", "ears/m²"),
    Column("ear_mass_g", "REAL", "Harvested grain per ear that the yield rests on", "g"),
    Column("yield_assumed", "BOOLEAN", "True if the ear mass is a default rather than the user's"),
)
