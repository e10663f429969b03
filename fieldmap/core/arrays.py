"""Names for the arrays that pass between modules."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Pixels = NDArray[Any]
"""Rows x columns x 3 bytes, in OpenCV's order: blue, green, red."""
Points = NDArray[Any]
"""N x 2. In a picture, x runs right and y down from the top left corner of the first pixel."""
