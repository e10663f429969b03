import re

import numpy as np
import pytest
import shapely

from fieldmap.fields import gcj02
from fieldmap.fields.field import Field
from fieldmap.fields.mismatch import explain_miss

CHINA, FRANCE = np.array([[116.52, 33.21]]), np.array([[2.1, 48.3]])


def test_gcj02_against_a_published_point():
    # The point that coordtransform and its ports test with.
    shifted = gcj02.from_wgs84(np.array([[116.404, 39.915]]))
    assert shifted[0] == pytest.approx([116.41024449916938, 39.91640428150164], abs=1e-8)
    assert gcj02.to_wgs84(shifted)[0] == pytest.approx([116.404, 39.915], abs=1e-8)


@pytest.mark.parametrize(
    ("imagery", "drawn", "words"),
    [
        (FRANCE, FRANCE[:, ::-1], "swapped"),
        (FRANCE * [-1, 1], FRANCE, "sign"),
        (CHINA, gcj02.from_wgs84(CHINA), "GCJ-02"),
        (CHINA, gcj02.from_wgs84(CHINA) + np.array([0.0064, 0.0062]), "Baidu"),
        (CHINA, CHINA + np.array([6, 0]), "wrong UTM"),
        (CHINA, CHINA + np.array([0, 0.001]), "89 m.*Beijing 1954"),
        (CHINA, CHINA + np.array([0, 0.1]), "11.1 km.*other fields"),
        (FRANCE, FRANCE + np.array([0.005, -0.002]), "other fields"),
        (CHINA, [[0.5, 0.5]], "CRS. is missing"),
    ],
)
def test_causes(imagery, drawn, words):
    field = Field("East", shapely.Point(drawn[0]).buffer(0.0002))
    assert re.search(f"'East'.*{words}", explain_miss([field], imagery))
