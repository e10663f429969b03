import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldmap.imagery.lattice import Lattice


@given(st.integers(1, 100), st.integers(1, 100))
def test_bands_give_every_pixel_its_own_centre(width, height):
    lattice, filled = Lattice(width, height, 32), np.full((2, height, width), np.nan)
    for rows, band in lattice.bands(lattice.points()):
        filled[:, rows] = band
    assert abs(filled - np.indices((height, width))[::-1]) == pytest.approx(0.5, abs=1e-3)
