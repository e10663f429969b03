import datetime

import cv2
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from fieldmap.cli.main import app
from fieldmap.core.errors import FieldmapError
from fieldmap.crops.maize.trial.growth import fit_growth
from fieldmap.simulate.maize.side import side_view
from fieldmap.survey.trial import analyse_trial

START = datetime.date(2026, 4, 1)


def trial(seed=0, plants=8, names=("CK", "dry")):
    """Both groups gain 0.3 leaf a day, until the second falls to 0.2 on day 10."""
    rng, rows = np.random.default_rng(seed), []
    for group, loss in zip(names, (0, 0.1), strict=True):
        for plant, vigour in enumerate(rng.normal(0, 0.4, plants)):
            for day in range(0, 25, 5):
                leaves = 4 + vigour + 0.3 * day - loss * max(day - 10, 0) + rng.normal(0, 0.3)
                rows.append((str(plant), pd.Timestamp(START) + pd.Timedelta(days=day), group, leaves))
    return pd.DataFrame(rows, columns=["plant", "date", "group", "leaves"])


def test_the_lag_begins_with_the_deficit():
    growth = fit_growth(trial(plants=200), since=START + datetime.timedelta(10))
    dry = growth.dates[growth.dates.group == "dry"]
    assert growth.control == "CK" and not growth.notes
    assert dry.leaf_lag.tolist() == pytest.approx([0, 0, 0, 0.5, 1], abs=0.12)
    assert dry.stress.tolist()[::2] == ["none", "none", "mild"]
    assert growth.rates.leaf_rate.tolist() == pytest.approx([0.3, 0.2], abs=0.01)


def test_intervals_hold_the_truth_with_four_pots_a_group():
    last = pd.DataFrame([fit_growth(trial(seed, plants=4)).dates.iloc[-1] for seed in range(60)])
    assert ((last.leaf_lag_low < 1) & (last.leaf_lag_high > 1)).mean() >= 0.9
    assert (last.leaf_lag_high - last.leaf_lag_low).mean() < 2.2


def test_one_plant_or_one_date_gives_only_what_it_can():
    single = fit_growth(trial(plants=1)).dates
    assert single.leaves.notna().all() and single.leaves_low.isna().all() and single.stress.isna().all()
    once = fit_growth(trial(plants=40).query("date == date.max()"))
    assert once.rates.leaf_rate.isna().all() and once.dates.stress.tolist() == [None, "mild"]


def test_the_control_is_named_or_is_the_fastest_group():
    counts = trial(names=("b", "a"))
    guessed = fit_growth(counts)
    assert guessed.control == "b" and "--control" in guessed.notes[0]
    assert fit_growth(counts, control="A").control == "a"
    with pytest.raises(FieldmapError, match="one of: b, a"):
        fit_growth(counts, control="c")


def test_the_command_writes_a_plot_and_tables_with_names_as_text(tmp_path):
    trial(names=("对照", "=$\\frac{$")).to_csv(tmp_path / "trial.csv", index=False)
    result = CliRunner().invoke(app, ["drought", str(tmp_path / "trial.csv"), "--out", str(tmp_path)])
    assert result.exit_code == 0 and "leaves behind 对照" in result.stdout
    assert cv2.imread(str(tmp_path / "leaf-growth.png")).std() > 10
    table = pd.read_csv(tmp_path / "leaf-growth.csv")
    assert table.group.iloc[-1] == "'=$\\frac{$" and table.date.iloc[-1] == "2026-04-21"
    assert table.leaf_lag.iloc[-1] == pytest.approx(1, abs=0.5)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,2026-04-01,,5,", "line 2: the group is empty"),
        ("1,2026-04-01,a,999,", "not one plant's leaf count"),
        ("1,2026-04-01,a,,gone.jpg", "line 2: .*gone.jpg does not exist"),
        ("1,2026-04-01,a,5,\n1,2062-04-01,a,6,", "longer than a season"),
        ("1,2026-04-01,a,,", "for 0 groups"),
    ],
)
def test_a_faulty_table_is_refused(tmp_path, rows, cause):
    (tmp_path / "trial.csv").write_text("plant,date,group,leaves,photo\n" + rows)
    with pytest.raises(FieldmapError, match=cause):
        analyse_trial(tmp_path / "trial.csv")


def test_photos_stand_in_for_counts(tmp_path):
    rng, rows = np.random.default_rng(0), ["plant,date,group,photo", "9,2026-05-01,WD,photos/wall.png"]
    (tmp_path / "photos").mkdir()
    cv2.imwrite(str(tmp_path / "photos/wall.png"), np.full((200, 200, 3), 230, np.uint8))
    for group, leaves in (("WW", 10), ("WD", 6)):
        for plant in range(5):
            cv2.imwrite(str(tmp_path / f"photos/{group}{plant}.png"), side_view(leaves, rng).image)
            rows.append(f"{plant},2026-05-01,{group},photos\\{group}{plant}.png")
    (tmp_path / "trial.csv").write_text("\n".join(rows))
    growth = analyse_trial(tmp_path / "trial.csv")
    assert growth.dates.leaf_lag.max() == pytest.approx(4, abs=1.3)
    assert growth.dates.plants.tolist() == [5, 5] and "wall.png was left out" in growth.notes[0]


def test_the_real_deficit_costs_a_leaf_by_mid_may_and_nothing_before_it_began(data):
    dates = analyse_trial(data / "maize/tables/drought_trial_leaves.csv").dates.query("group == 'WD'").set_index("date")
    before, mid_may = dates[:"2017-04-27"], dates["2017-05-15":"2017-05-17"]
    assert before.leaf_lag.abs().max() < 0.1 and set(before.stress) == {"none"}
    assert mid_may.leaf_lag.tolist() == pytest.approx([1] * 3, abs=0.2) and set(mid_may.stress) == {"mild"}
