"""From overlapping boxes to one box for each ear."""

import cv2
import numpy as np

from fieldmap.core.arrays import Array


def suppress(boxes: Array, most_iou: float) -> Array:
    """The rows (x, y, width, height, score) that no better row, itself kept, overlaps by more than `most_iou`."""
    rectangles = np.hstack([boxes[:, :2] - boxes[:, 2:4] / 2, boxes[:, 2:4]])
    return boxes[np.array(cv2.dnn.NMSBoxes(rectangles, boxes[:, 4], 0, most_iou), int)]
