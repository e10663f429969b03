"""What cameras, light and wind do to a picture, drawn at random."""

import cv2
import numpy as np

from fieldmap.core.arrays import Pixels


def recolour(image: Pixels, rng: np.random.Generator, strength: float = 1.0) -> Pixels:
    """Another hue, saturation, exposure, contrast and white balance."""
    grey = np.full((3, 3), 1 / 3)
    turn = cv2.Rodrigues(np.ones(3) / np.sqrt(3) * rng.normal(0, 0.28 * strength))[0]
    mix = grey + np.exp(rng.normal(0, 0.3 * strength)) * (turn - grey)
    image = cv2.transform(image, mix)
    levels = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.normal(-0.05, 0.25 * strength))
    gain = np.exp(rng.normal(0, 0.17 * strength) + rng.normal(0, 0.05 * strength, 3))
    haze = abs(rng.normal(0, 0.06 * strength))
    table = 255 * (levels * gain * (1 - haze) + haze)
    return cv2.LUT(image, table.clip(0, 255).astype(np.uint8)[None])


def smear(image: Pixels, length_px: float, angle_deg: float) -> Pixels:
    """Motion blur along a line."""
    size = 2 * int(length_px / 2 + 1) + 1
    kernel = np.zeros((size, size), np.float32)
    kernel[size // 2] = (length_px / 2 + 0.5 - abs(np.arange(size) - size // 2)).clip(0, 1)
    turned = cv2.warpAffine(kernel, cv2.getRotationMatrix2D((size // 2, size // 2), angle_deg, 1), (size, size))
    return cv2.filter2D(image, -1, turned / turned.sum())


def recompress(image: Pixels, quality: int) -> Pixels:
    """One pass through JPEG."""
    return np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], 1))


def rephotograph(image: Pixels, size_px: int, rng: np.random.Generator, coarsest: float = 1.9) -> Pixels:
    """A square picture as some camera records it, resampled to `size_px`.

    The camera's pixels are up to `coarsest` times as large as the result's.
    """
    if rng.random() < 0.2:
        image = smear(image, rng.uniform(1, 3) * len(image) / size_px, rng.uniform(0, 180))
    if rng.random() < 0.45:
        sensor_px = round(size_px / rng.uniform(0.8, coarsest if rng.random() < 0.5 else 1.3))
        image = cv2.resize(image, (sensor_px, sensor_px), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.35:
        soft = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.1))
        image = soft if rng.random() < 0.6 else cv2.addWeighted(image, 1.7, soft, -0.7, 0)
    if rng.random() < 0.25:
        noise = rng.standard_normal(image.shape, np.float32) * rng.uniform(1, 8)
        image = cv2.add(image, noise, dtype=cv2.CV_8U)
    if rng.random() < 0.6:
        image = recompress(image, int(rng.uniform(50, 97)))
    shrinks = len(image) > size_px and rng.random() < 0.6
    return cv2.resize(image, (size_px, size_px), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
