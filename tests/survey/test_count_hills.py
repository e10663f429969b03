import cv2
import numpy as np
import pandas as pd
import pytest
import shapely
from typer.testing import CliRunner

import fieldmap.cli.commands.hills  # noqa: F401
from fieldmap.cli.app import app
from fieldmap.core.errors import FieldmapError
from fieldmap.crops.rice.layers import MISSING
from fieldmap.imagery.decode import resample
from fieldmap.models.model import find_model
from fieldmap.simulate.rice.conditions import Conditions
from fieldmap.simulate.rice.scene import bare_canvas, plant
from fieldmap.simulate.rice.stand import Transplanter
from fieldmap.survey.count_hills import count_hills, count_picture


@pytest.fixture(scope="module")
def photo():
    """At 1 mm/px, with its numbers of hills and gaps."""
    rng, area = np.random.default_rng(2), shapely.box(0, 0, 2.4, 1.8)
    stand = Transplanter(bearing_deg=70, missing=0.08).plant(area, rng)
    image, _ = plant(bare_canvas(area, 1, Conditions(), rng), stand, Conditions(), (1.2, 0.9, 5))
    return image, (stand.state != MISSING).sum(), (stand.state == MISSING).sum()


def test_the_command_lists_gaps_but_does_not_count_them(photo, tmp_path):
    cv2.imwrite(str(tmp_path / "田.png"), resample(photo[0], 0.2))
    files = ["--csv", str(tmp_path / "counts.csv"), "--objects", str(tmp_path / "objects.csv")]
    assert CliRunner().invoke(app, ["count", "hills", str(tmp_path), "--gsd", "5", *files]).exit_code == 0
    row, objects = pd.read_csv(tmp_path / "counts.csv").iloc[0], pd.read_csv(tmp_path / "objects.csv")
    assert (row["count"], row.missing, row.area_m2) == (
        pytest.approx(photo[1], abs=2),
        pytest.approx(photo[2], abs=2),
        4.32,
    )
    assert objects.state.value_counts().to_dict() == {"unclassified": row["count"], "missing": row.missing}
    assert np.isnan(row.floating) and objects.x.between(0, 480).all()


@pytest.mark.parametrize("gsd_mm", [1, 2.5, 5])
def test_the_scale_can_be_left_out(photo, gsd_mm):
    figures = count_picture(resample(photo[0], 1 / gsd_mm), find_model("hills"), None).figures
    assert figures["count"] == pytest.approx(photo[1], rel=0.05)
    assert figures["area_m2"] is None and figures["row_spacing_m"] is None


@pytest.mark.parametrize("name", ["default", "googlenet", "svm", "perceptron"])
def test_every_shipped_model_classes_sharp_hills(photo, name):
    counted = count_picture(photo[0][:1200, :1200], find_model("hills", name), 1, min_score=2)
    assert counted.figures["count"] == pytest.approx(photo[1] / 3, rel=0.3)
    assert counted.figures["floating"] is not None and set(counted.objects["state"]) <= {"missing"}


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("gsd_mm", [None, 1, 5])
def test_a_blank_photo_has_no_hills(level, gsd_mm):
    figures = count_picture(np.full((200, 300, 3), level, np.uint8), find_model("hills"), gsd_mm).figures
    assert (figures["count"], figures["missing"]) == (0, None)


@pytest.mark.parametrize(("gsd_mm", "message"), [(12, "too coarse"), (0.05, "less than 12 cm")])
def test_a_scale_that_cannot_work_is_refused(tmp_path, gsd_mm, message):
    cv2.imwrite(str(tmp_path / "a.png"), np.zeros((300, 300, 3), np.uint8))
    with pytest.raises(FieldmapError, match=message):
        count_hills([tmp_path], gsd_mm=gsd_mm)
