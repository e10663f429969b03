"""A picture of what was counted, for the user to check."""

import cv2
import numpy as np

from fieldmap.core.arrays import Array, Pixels, Points
from fieldmap.imagery.decode import resample

LENGTH_PX = 1600
AROUND = 0.2
"""Shown on each side of the frame, as a fraction of its size."""
EAR, EDGE, WHITE, BLACK = (242, 61, 255), (255, 230, 0), (255, 255, 255), (0, 0, 0)


def mark_up(image: Pixels, boxes: Array, corners: Points | None, caption: str) -> Pixels:
    """The photo, or the part around its frame, with a ring on each ear and a caption above."""
    low, high = np.zeros(2, int), np.array(image.shape[1::-1])
    if corners is not None:
        around = AROUND * np.ptp(corners, axis=0)
        low, high = np.clip([corners.min(axis=0) - around, corners.max(axis=0) + around], 0, high).astype(int)
    scale = LENGTH_PX / max(high - low)
    picture = resample(image[low[1] : high[1], low[0] : high[0]], scale)

    def drawn(points: Points) -> list[list[int]]:
        return ((points - low) * scale).astype(int).tolist()

    radius = int(np.clip(np.median(boxes[:, 2:] - boxes[:, :2]) * scale / 4, 3, 12)) if len(boxes) else 0
    for centre in drawn((boxes[:, :2] + boxes[:, 2:]) / 2):
        cv2.circle(picture, centre, radius, EAR, 2 + radius // 8, cv2.LINE_AA)
    if corners is not None:
        cv2.polylines(picture, [np.array(drawn(corners), np.int32)], True, EDGE, 2, cv2.LINE_AA)
        for corner in drawn(corners):
            cv2.circle(picture, corner, 18, EDGE, 3, cv2.LINE_AA)
    picture = cv2.copyMakeBorder(picture, 56, 0, 0, 0, cv2.BORDER_CONSTANT, value=WHITE)
    return cv2.putText(picture, caption, (14, 39), cv2.FONT_HERSHEY_SIMPLEX, 1, BLACK, 2, cv2.LINE_AA)
