"""One image's stored result, and the packing of its detections."""

import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from fieldmap.core.arrays import Array
from fieldmap.store.store import Store
from fieldmap.store.tables import OBSERVATIONS

_SPAN = ":span"


@dataclass(frozen=True)
class Observation:
    """Geometries are WKB in longitude and latitude; the points in `arrays` are in the flight's frame."""

    share: bytes
    judged: bytes | None
    thumbnail: bytes
    arrays: bytes


def pack(arrays: dict[str, Array]) -> bytes:
    """Ground points are kept as 16 bits an axis across their own extent: under a millimetre in one photo."""
    packed: dict[str, Any] = dict(arrays)
    for name, points in arrays.items():
        if name.endswith("xy") and len(points) and np.isfinite(points).all():
            low, step = points.min(axis=0), np.ptp(points, axis=0) / 65535 + 1e-12
            packed[name], packed[name + _SPAN] = ((points - low) / step).round().astype(np.uint16), [low, step]
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **packed)
    return buffer.getvalue()


def unpack(packed: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(packed), allow_pickle=False) as file:
        arrays = dict(file)
    for name in [name.removesuffix(_SPAN) for name in arrays if name.endswith(_SPAN)]:
        low, step = arrays.pop(name + _SPAN)
        arrays[name] = low + step * arrays[name]
    return arrays


def add_observation(store: Store, observation: Observation, source: dict[str, Any], **columns: Any) -> None:
    store.add(
        OBSERVATIONS.name,
        geometry=shapely.from_wkb(observation.share),
        judged=observation.judged,
        thumbnail=observation.thumbnail,
        arrays=observation.arrays,
        source=json.dumps(source),
        **columns,
    )


def load_arrays(store: Store, fid: int) -> dict[str, Array]:
    return unpack(store.rows(OBSERVATIONS.name, ["arrays"], fid=fid)["arrays"][0])
