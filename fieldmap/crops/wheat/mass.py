"""Grain per ear, and how well it is known."""

import math
from dataclasses import dataclass

from fieldmap.core.errors import FieldmapError
from fieldmap.crops.base import Settings
from fieldmap.crops.settings import number

HARVESTED = 0.85
"""The share of the grain in the field that reaches the scales."""
USUAL_GRAINS, USUAL_KERNEL_G = 35, 40
WEIGHED_SD = 0.05
"""Relative error of a mean from about a hundred ears."""
USUAL_GRAINS_SD, USUAL_KERNEL_SD = 0.15, 0.12

SETTINGS = (
    number(
        "ear_mass", "Ear mass", "g", (0.1, 6), "ear_mass_g", "穗粒重", "单穗粒重", "穗重",
        replaces=("grains_per_ear", "kernel_mass"),
    ),
    number("grains_per_ear", "Grains per ear", "grains", (5, 120), "穗粒数", "每穗粒数", replaces=("ear_mass",)),
    number(
        "kernel_mass", "Thousand-kernel mass", "g", (10, 90), "kernel_mass_g", "tkw", "tgw", "千粒重",
        replaces=("ear_mass",),
    ),
)  # fmt: skip


@dataclass(frozen=True)
class EarMass:
    grams: float
    relative_sd: float
    assumed: bool


def check(settings: Settings) -> None:
    if "ear_mass" in settings and ("grains_per_ear" in settings or "kernel_mass" in settings):
        raise FieldmapError("Give either the ear mass, or grains per ear and kernel mass, but not both.")


def ear_mass(settings: Settings) -> EarMass:
    if "ear_mass" in settings:
        return EarMass(settings["ear_mass"], WEIGHED_SD, assumed=False)
    grains, kernel_g = settings.get("grains_per_ear"), settings.get("kernel_mass")
    sd = math.hypot(WEIGHED_SD if grains else USUAL_GRAINS_SD, WEIGHED_SD if kernel_g else USUAL_KERNEL_SD)
    grams = (grains or USUAL_GRAINS) * (kernel_g or USUAL_KERNEL_G) / 1000 * HARVESTED
    return EarMass(grams, sd, assumed=not (grains and kernel_g))
