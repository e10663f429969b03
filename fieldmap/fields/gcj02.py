"""GCJ-02, the shifted coordinates of Amap, Tencent and other Chinese web maps."""

import numpy as np

from fieldmap.core.arrays import Array, Points

KRASOVSKY_RADIUS_M = 6378245.0
KRASOVSKY_ECCENTRICITY2 = 0.006693421622965943


def in_china(lonlat: Points) -> bool:
    return bool(((lonlat > [73, 18]) & (lonlat < [135.1, 53.6])).all())


def from_wgs84(lonlat: Points) -> Points:
    x, y = (lonlat - [105, 35]).T
    ripple = _waves(x, (20, 6), (20, 2))
    east_m = 300 + x + 2 * y + 0.1 * (x * x + x * y + abs(x) ** 0.5)
    east_m += ripple + _waves(x, (20, 1), (40, 1 / 3), (150, 1 / 12), (300, 1 / 30))
    north_m = -100 + 2 * x + 3 * y + 0.2 * y * y + 0.1 * x * y + 0.2 * abs(x) ** 0.5
    north_m += ripple + _waves(y, (20, 1), (40, 1 / 3), (160, 1 / 12), (320, 1 / 30))
    latitude = np.radians(lonlat[:, 1])
    flattened = 1 - KRASOVSKY_ECCENTRICITY2 * np.sin(latitude) ** 2
    parallel_m = KRASOVSKY_RADIUS_M * np.cos(latitude) / flattened**0.5
    meridian_m = KRASOVSKY_RADIUS_M * (1 - KRASOVSKY_ECCENTRICITY2) / flattened**1.5
    return lonlat + np.degrees(np.column_stack([east_m / parallel_m, north_m / meridian_m]))


def to_wgs84(lonlat: Points) -> Points:
    guess = lonlat
    for _ in range(4):
        guess = guess + lonlat - from_wgs84(guess)
    return guess


def _waves(degrees: Array, *terms: tuple[float, float]) -> Array:
    return np.sum([2 / 3 * size * np.sin(np.pi * rate * degrees) for size, rate in terms], axis=0)
