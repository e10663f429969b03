"""How far an ear model's count moves when the same wheat is photographed otherwise, and what it finds where none is.

python -m benchmarks.ear_steadiness DATA [MODEL]

DATA holds wheat/, rice/, maize/ and geo/. The wheat is the val photos laid edge to edge at 1.2 mm/px.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from fieldmap.crops.wheat.detect import find_ears
from fieldmap.imagery.decode import decode, find_images, resample
from fieldmap.models.model import Model, find_model
from fieldmap.training.augment import recompress
from fieldmap.training.labels import LabelledPhoto, read_labelled

GSD_MM = 1.2


def changes_pct(model: Model, photos: list[LabelledPhoto]) -> dict[str, float]:
    """Against the count of the picture after one pass through a camera's JPEG."""
    side = int(len(photos) ** 0.5)
    squares = [photo.resampled(GSD_MM).image for photo in photos]
    field = np.vstack([np.hstack(squares[row * side :][:side]) for row in range(side)])

    def count(degrees: float = 0, shift_px: float = 0, quality: int = 92, scale: float = 1) -> int:
        move = cv2.getRotationMatrix2D((len(field) / 2, len(field) / 2), degrees, 1)
        size = round(len(field) * abs(move[0, :2]).sum()) + 2 * int(shift_px + 1)
        move[:, 2] += (size - len(field)) // 2 + shift_px % 1
        picture = recompress(cv2.warpAffine(field, move, (size, size), flags=cv2.INTER_CUBIC), quality)
        return len(find_ears(resample(picture, scale * GSD_MM / model.card["working_gsd_mm"]), model).scores)

    counts = {f"turned {degrees}°": count(degrees=degrees) for degrees in (20, 45, 90, 180)}
    counts |= {f"JPEG quality {quality}": count(quality=quality) for quality in (100, 75, 50)}
    counts |= {f"tiles shifted {shift_px} px": count(shift_px=shift_px) for shift_px in (0.5, 5, 301)}
    counts |= {f"scale {scale - 1:+.0%}": count(scale=scale) for scale in (0.85, 1.15)}
    usual = count()
    return {name: 100 * (found / usual - 1) for name, found in counts.items()}


def false_ears_m2(model: Model, data: Path) -> dict[str, float]:
    """In photos that no model trained on. Those from the air are read as if taken from a few metres."""
    others = {
        "paddy close-ups": (find_images(data / "rice/closeups/images")[1::2], 0.4),
        "maize from above": (find_images(data / "maize/top")[1::2], 3),
        "treetops, grass and a road": (find_images(data / "geo/flights/phantom3_brighton")[::3], GSD_MM),
        "farmland": (find_images(data / "geo/flights/sensefly_seneca")[::2], GSD_MM),
    }
    found, working_mm = {}, model.card["working_gsd_mm"]
    for name, (paths, gsd_mm) in others.items():
        images = [resample(decode(path), gsd_mm / working_mm) for path in paths]
        area_m2 = sum(image[..., 0].size for image in images) * (working_mm / 1000) ** 2
        found[name] = sum(len(find_ears(image, model).scores) for image in images) / area_m2
    return found


if __name__ == "__main__":
    folder, detector = Path(sys.argv[1]), find_model("ears", *sys.argv[2:])
    for case, change in changes_pct(detector, read_labelled(folder / "wheat", "val", 0.6)).items():
        print(f"{case}: {change:+.1f}%")
    for ground, density in false_ears_m2(detector, folder).items():
        print(f"{ground}: {density:.1f} ears/m²")
