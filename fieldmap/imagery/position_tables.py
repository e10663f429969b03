"""Positions listed by photo name: OpenDroneMap's geo.txt, and tables from PPK software."""

import math
import re
from pathlib import Path

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.coordinates import LONLAT_COLUMNS, to_lonlat
from fieldmap.core.errors import FieldmapError
from fieldmap.core.sheets import MOST_MB
from fieldmap.core.tables import Table, read_table
from fieldmap.core.text import read_text
from fieldmap.core.values import column_key, shorten
from fieldmap.imagery.position import Position

Listed = list[tuple[str, Position]]
PHOTO_COLUMNS = (
    *("image", "image name", "photo name", "file name", "file", "source file", "label", "name"),
    *("照片", "照片名称", "照片名", "影像名称", "文件名", "名称"),
)
OPTIONAL_COLUMNS = {
    "altitude": (
        "ellipsoidal height",
        "ellh",
        "absolute altitude",
        "alt",
        "height",
        "elevation",
        "大地高",
        "高程",
        "高度",
    ),
    "sd": ("horizontal accuracy", "accuracy horz", "horz accuracy", "accuracy", "水平精度", "平面精度"),
    "north sd": ("sdn", "std lat", "rtk std lat"),
    "east sd": ("sde", "std lon", "rtk std lon"),
    "vertical sd": (
        "vertical accuracy",
        "accuracy vert",
        "vert accuracy",
        "sdu",
        "rtk std hgt",
        "垂直精度",
        "高程精度",
    ),
    "fix": ("q", "quality", "solution", "rtk flag", "fixed", "解状态", "定位状态"),
    "gimbal yaw": ("gimbal yaw degree", "yaw", "偏航角", "航向角"),
    "gimbal pitch": ("gimbal pitch degree", "pitch", "俯仰角"),
    "gimbal roll": ("gimbal roll degree", "roll", "横滚角", "翻滚角"),
}
FIXED = {"1", "50", "fix", "fixed", "rtkfix", "rtkfixed", "true", "yes", "固定", "固定解"}
"""RTKLIB writes 1 and DJI 50."""
UNFIXED = {"0", "2", "5", "16", *map(str, range(32, 50)), "float", "single", "false", "no", "浮点", "浮点解", "单点解"}
LOOKS_DOWN_DEG = -45
_PROJECTION = re.compile(r"EPSG:\d+(\+\d+)?$|\+proj=|WGS84 UTM (\d{1,2}) ?([NS])$", re.IGNORECASE)


def read_listed(path: Path) -> Listed:
    """A geo.txt is known by its first line, which names a projection."""
    if path.suffix.lower() == ".txt":
        lines = [(n, " ".join(line.split())) for n, line in enumerate(read_text(path, MOST_MB).splitlines(), 1)]
        lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
        if lines and (match := _PROJECTION.match(lines[0][1])):
            zone, side = match[2], match[3]
            crs = f"EPSG:{(32600 if side in 'Nn' else 32700) + int(zone)}" if zone else lines[0][1]
            return _read_geo(path, crs, lines[1:])
        if path.name.lower() == "geo.txt":
            raise FieldmapError(f"{path} does not start with a projection. Make its first line EPSG:4326, for example.")
    return _read_ppk(read_table(path, {"photo": PHOTO_COLUMNS, **LONLAT_COLUMNS}, OPTIONAL_COLUMNS))


def _read_geo(path: Path, crs: str, lines: list[tuple[int, str]]) -> Listed:
    names, rows = [], []
    for number, line in lines:
        spaced = re.match(r"(.*?\.(?:jpe?g|tiff?|png|dng)) (.*)", line, re.IGNORECASE)
        name, _, rest = (spaced[1], "", spaced[2]) if spaced else line.partition(" ")
        values = []
        for word in rest.split()[:8]:
            try:
                values.append(float(word.replace(",", ".")))
            except ValueError:
                break
        if len(values) < 2:
            raise FieldmapError(f"{path}, line {number}: '{shorten(line)}' is not a photo's name, x and y. Correct it.")
        names.append(name)
        rows.append(values + [math.nan] * (8 - len(values)))
    table = np.reshape(rows, (-1, 8))
    listed = []
    for name, (lon, lat), row in zip(names, to_lonlat(table[:, :2], crs, path).tolist(), table.tolist(), strict=True):
        altitude_m, yaw, pitch, roll, sd_m, vertical_sd_m = map(_given, row[2:])
        angles: tuple[float | None, ...] = (None, None, None)
        # Three zeros are the format's way to give no angles.
        if yaw is not None and pitch is not None and roll is not None and (yaw or pitch or roll):
            angles = (yaw, pitch, roll) if pitch < LOOKS_DOWN_DEG else gimbal_angles(yaw, pitch, roll)
        yaw, pitch, roll = angles
        position = Position(
            lon, lat, altitude_m, sd_m or None, vertical_sd_m or None, None, yaw, pitch, roll, path.name
        )
        listed.append((name, position))
    return listed


def gimbal_angles(yaw: float, pitch: float, roll: float) -> tuple[float, float, float]:
    """From OpenDroneMap's angles, which are those of an aircraft with a camera fixed to look down."""
    if not roll:
        return yaw, pitch - 90, 0
    p, r = math.radians(pitch), math.radians(roll)
    ahead, right, down = math.sin(p) * math.cos(r), -math.sin(r), math.cos(p) * math.cos(r)
    return (
        (yaw + math.degrees(math.atan2(right, ahead))) % 360,
        -math.degrees(math.atan2(down, math.hypot(ahead, right))),
        math.degrees(math.atan2(math.cos(p) * math.sin(r), math.sin(p))),
    )


def _read_ppk(table: Table) -> Listed:
    lonlat = np.column_stack([table.degrees("longitude"), table.degrees("latitude")])
    solved = np.flatnonzero(~np.isnan(lonlat).any(axis=1) & lonlat.any(axis=1))
    to_lonlat(lonlat[solved], None, table.path)
    sd_m = np.fmax.reduce([_metres(table, name) for name in ("sd", "north sd", "east sd")])
    altitude_m, vertical_sd_m = _metres(table, "altitude"), _metres(table, "vertical sd")
    angles = np.column_stack([table.numbers(f"gimbal {name}") for name in ("yaw", "pitch", "roll")])
    # A pitch near zero may be the aircraft's, which says nothing of a camera on a gimbal.
    if "gimbal pitch" in table and "gimbal" not in table.headers["gimbal pitch"].lower():
        angles[~(angles[:, 1] < LOOKS_DOWN_DEG)] = np.nan
    names, states = table.text("photo"), [column_key(state) for state in table.text("fix")]
    return [
        (
            names[row],
            Position(
                lon=float(lonlat[row, 0]),
                lat=float(lonlat[row, 1]),
                altitude_m=_given(altitude_m[row]),
                sd_m=_given(sd_m[row]) or None,
                vertical_sd_m=_given(vertical_sd_m[row]) or None,
                fixed=states[row] in FIXED if states[row] in FIXED or states[row] in UNFIXED else None,
                yaw=_given(angles[row, 0]),
                pitch=_given(angles[row, 1]),
                roll=_given(angles[row, 2]),
                source=table.path.name,
            ),
        )
        for row in solved
    ]


def _metres(table: Table, name: str) -> Array:
    unit = re.search(r"[(（\[/] ?(mm|cm|ft|feet)\b", table.headers.get(name, "").lower())
    return table.numbers(name) * ({"mm": 0.001, "cm": 0.01}.get(unit[1], 0.3048) if unit else 1)


def _given(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
