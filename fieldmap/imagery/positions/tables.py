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
from fieldmap.imagery.positions.position import Position
from fieldmap.imagery.view import Attitude

Listed = list[tuple[str, Position]]
PHOTO_COLUMNS = (
    *("image", "image name", "photo name", "file name", "file", "source file", "label", "name"),
    *("照片", "照片名称", "照片名", "影像名称", "文件名", "名称"),
)
OPTIONAL_COLUMNS = {
    "altitude": (
        *("ellipsoidal height", "ellh", "absolute altitude", "alt", "height", "elevation"),
        *("大地高", "高程", "高度"),
    ),
    "sd": ("horizontal accuracy", "accuracy horz", "horz accuracy", "accuracy", "水平精度", "平面精度"),
    "north sd": ("sdn", "std lat", "rtk std lat"),
    "east sd": ("sde", "std lon", "rtk std lon"),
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
        for word in rest.split()[:7]:
            try:
                values.append(float(word.replace(",", ".")))
            except ValueError:
                break
        if len(values) < 2:
            raise FieldmapError(f"{path}, line {number}: '{shorten(line)}' is not a photo's name, x and y. Correct it.")
        names.append(name)
        rows.append(values + [math.nan] * (7 - len(values)))
    table = np.reshape(rows, (-1, 7))
    listed = []
    for name, (lon, lat), row in zip(names, to_lonlat(table[:, :2], crs, path).tolist(), table.tolist(), strict=True):
        altitude_m, yaw, pitch, roll, sd_m = row[2:]
        attitude = None
        # Three zeros are the format's way to give no angles. Its own are an aircraft's, with the camera fixed.
        if math.isfinite(yaw + pitch + roll) and (yaw or pitch or roll):
            attitude = (Attitude if pitch < LOOKS_DOWN_DEG else Attitude.of_airframe)(yaw, pitch, roll)
        listed.append((name, Position(lon, lat, _given(altitude_m), _given(sd_m) or None, None, attitude)))
    return listed


def _read_ppk(table: Table) -> Listed:
    lonlat = np.column_stack([table.degrees("longitude"), table.degrees("latitude")])
    solved = np.flatnonzero(~np.isnan(lonlat).any(axis=1) & lonlat.any(axis=1))
    to_lonlat(lonlat[solved], None, table.path)
    sd_m = np.fmax.reduce([_metres(table, name) for name in ("sd", "north sd", "east sd")])
    altitude_m = _metres(table, "altitude")
    angles = np.column_stack([table.numbers(f"gimbal {name}") for name in ("yaw", "pitch", "roll")])
    # A pitch near zero may be the aircraft's, which says nothing of a camera on a gimbal.
    if "gimbal pitch" in table and "gimbal" not in table.headers["gimbal pitch"].lower():
        angles[~(angles[:, 1] < LOOKS_DOWN_DEG)] = np.nan
    names, states = table.text("photo"), [column_key(state.removesuffix(".0")) for state in table.text("fix")]
    listed = []
    for row in solved:
        (lon, lat), (yaw, pitch, roll) = lonlat[row].tolist(), angles[row].tolist()
        fixed = states[row] in FIXED if states[row] in FIXED | UNFIXED else None
        attitude = Attitude(yaw, pitch, _given(roll) or 0) if math.isfinite(yaw + pitch) else None
        position = Position(lon, lat, _given(altitude_m[row]), _given(sd_m[row]) or None, fixed, attitude)
        listed.append((names[row], position))
    return listed


def _metres(table: Table, name: str) -> Array:
    unit = re.search(r"[(（\[/] ?(mm|cm|ft|feet)\b", table.headers.get(name, "").lower())
    return table.numbers(name) * ({"mm": 0.001, "cm": 0.01}.get(unit[1], 0.3048) if unit else 1)


def _given(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
