"""A user's answers as training labels."""

from pathlib import Path

import cv2
import numpy as np
import shapely

from fieldmap.core.errors import FieldmapError
from fieldmap.core.files import replacing, write_csv
from fieldmap.core.layers import Rows
from fieldmap.crops import get_crop
from fieldmap.crops.review import Review
from fieldmap.store.entries import checks_of
from fieldmap.store.opening import reading
from fieldmap.store.store import Store
from fieldmap.store.tables import CHECKS


def export_labels(path: Path, out: Path) -> list[Path]:
    """Write a folder for each crop with answers, holding `images/`, `images.csv` and `boxes.csv` or `points.csv`.

    Ground outside a patch's outline was not checked, so it is black. Returns the folders.
    """
    with reading(path) as store:
        answered = [check for check in checks_of(store, withdrawn=False) if check["answer"] is not None]
        if not answered:
            raise FieldmapError(f"{path} has no answered checks. Check some on the dashboard's review page first.")
        folders = []
        for name in sorted({check["crop"] for check in answered}):
            if review := get_crop(name).review:
                folders.append(out / name)
                _write(store, review, [check for check in answered if check["crop"] == name], out / name)
        return folders


def _write(store: Store, review: Review, checks: list[Rows], folder: Path) -> None:
    listing = folder / "images.csv"
    if listing.exists() and b"check_" not in listing.read_bytes():
        raise FieldmapError(f"{folder} holds other labels, which would be overwritten. Give another folder.")
    images, labels = [], []
    for check in checks:
        name, outline = f"check_{check['digest'][:8]}_{check['fid']}.jpg", shapely.from_wkb(check["outline"])
        (jpeg,) = store.rows(CHECKS.name, ["picture"], fid=check["fid"])["picture"]
        picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
        rows, columns = np.indices(picture.shape[:2]) + 0.5
        picture[~shapely.contains_xy(outline, columns, rows)] = 0
        left, top, right, bottom = np.round(outline.bounds).astype(int).clip(0)
        with replacing(folder / "images" / name) as partial:
            partial.write_bytes(cv2.imencode(".jpg", picture[top:bottom, left:right])[1].tobytes())
        images.append((name, f"field {check['field_id']}", round(check["gsd_mm"], 4)))
        half_px = 500 * review.box_m / check["gsd_mm"]
        for x, y, value in check["answer"]:
            if shapely.contains_xy(outline, x, y):
                x, y = x - left, y - top
                box = np.round([x - half_px, y - half_px, x + half_px, y + half_px], 1).tolist()
                point = [round(x, 1), round(y, 1), review.classes[value] if review.classes else value or None]
                labels.append((name, *(box if review.box_m else point)))
    write_csv(listing, ["image", "site", "gsd_mm"], images)
    if review.box_m:
        write_csv(folder / "boxes.csv", ["image", "x0", "y0", "x1", "y1"], labels)
    else:
        write_csv(folder / "points.csv", ["image", "x", "y", "label"], labels)
