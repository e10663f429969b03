"""Scoring a model for hills on labelled photos, simulated paddies and real close-ups."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fieldmap.core.arrays import Array
from fieldmap.core.errors import UnusableImage
from fieldmap.core.parallel import in_order
from fieldmap.crops.rice.layers import DAMAGED, FLOATING, MISSING, QUALIFIED, STATES
from fieldmap.models.model import Model, find_model
from fieldmap.simulate.rice.conditions import draw_conditions
from fieldmap.survey.count_hills import count_picture
from fieldmap.training.hills.closeups import GSD_MM, read_closeups
from fieldmap.training.hills.removal import score_removal
from fieldmap.training.hills.scenes import Scene, draw_machine, draw_scene
from fieldmap.training.labels import LabelledPhoto, read_labelled
from fieldmap.training.labels.classes import HILLS
from fieldmap.training.labels.photos import refuse_coarse
from fieldmap.training.labels.seen import unseen
from fieldmap.training.pairs import pair_up

SCORED_GSD_MM = (0.8, 1.4, 2.0, 3.0, 5.0, 6.0)
SIDE_M, BORDER_M = 2.6, 0.2
MATCH_M = 0.07
ROWS_SHOW_M = 1.2
"""Gaps are found from the rows, so a photo narrower than four of them cannot score that."""
USUAL_FAULTS, MANY_FAULTS = 0.02, 0.15
REAL_COARSE_MISS_SD = 0.015
"""Assumed. Faint real hills go unseen more often than drawn ones, and no real labels say by how much."""
_HILL = [state for state in range(len(STATES)) if state != MISSING]


def evaluate_hills(
    data: Path | None = None,
    *,
    split: str = "val",
    gsd_mm: float | None = None,
    classes: str = "",
    model: str | Path | None = None,
    closeups: Path | None = None,
    positions: Path | None = None,
    scenes: int = 32,
) -> dict[str, list[dict[str, Any]]]:
    """Tables of scores by their titles. With no `data`, simulated paddies stand in for labelled photos."""
    chosen, tables = find_model("hills", model), {}
    if positions:
        tables["Real positions with 5% of the hills removed"] = score_removal(positions)
    if closeups:
        tables["Real close-ups (the shipped models trained on them)"] = score_closeups(chosen, closeups)
    if data is None:
        return tables | {
            "Simulated paddies with grounds and suns left out of training": score_simulated(chosen, scenes)
        }
    photos = read_labelled(data, split, gsd_mm, kind=HILLS, classes=classes, finest_mm=GSD_MM)
    refuse_coarse(photos, chosen.card["coarsest_gsd_mm"])
    return tables | {f"Labelled photos of {split}": [score(chosen, unseen(photos, chosen, split))]}


def score(model: Model, photos: Sequence[LabelledPhoto]) -> dict[str, Any]:
    """Gaps and states are scored only if the labels have them."""
    tables = np.array(in_order(lambda photo: confusion(Scene.of(photo), model, MATCH_M), photos))
    shows_rows = [min(photo.image.shape[:2]) * photo.gsd_mm >= 1000 * ROWS_SHOW_M for photo in photos]
    table, wide = tables.sum(axis=0), tables[shows_rows].sum(axis=0)
    true, found = table[_HILL].sum(), table[:, _HILL].sum()
    return {
        "photos": len(photos),
        "hills": int(true),
        "hill_f1": _f1(table, _HILL),
        "count_bias_pct": _percent(found - true, true),
        "gap_f1": _f1(wide, [MISSING]) if wide[MISSING].any() else None,
    } | _recalls(table)


def score_simulated(model: Model, scenes: int = 32) -> list[dict[str, Any]]:
    """A row for each resolution, from finding hills to classing them, on grounds and suns left out of training.

    Every second paddy has many faults, to measure recall; the rest have a usual number, to measure rates.
    """
    tables: dict[float, list[Array]] = {gsd_mm: [] for gsd_mm in SCORED_GSD_MM}
    for number in range(scenes):
        rng = np.random.default_rng([3, number])
        faults = MANY_FAULTS if number % 2 else USUAL_FAULTS
        conditions = draw_conditions(rng, held_out=True)
        scene = draw_scene(SIDE_M, SCORED_GSD_MM[0], draw_machine(rng, faults, faults), rng, conditions=conditions)
        for gsd_mm, table in tables.items():
            table.append(confusion(scene.photographed(gsd_mm, rng), model, BORDER_M))
    return [{"gsd_mm": gsd_mm} | _figures(np.array(table)) for gsd_mm, table in tables.items()]


def confusion(scene: Scene, model: Model, border_m: float) -> Array:
    """True states down and found states across, each with a last place for none. The border is left out."""
    try:
        objects = count_picture(scene.image, model, scene.gsd_mm).objects
    except UnusableImage:  # a sliver at a field's edge, which is all border
        return np.zeros((len(STATES) + 1,) * 2)
    xy, state = np.column_stack([objects["x"], objects["y"]]), np.array([*map(STATES.index, objects["state"])], int)
    true, found = pair_up(scene.xy, xy, 1000 * MATCH_M / scene.gsd_mm)
    border, far_side = 1000 * border_m / scene.gsd_mm, np.array(scene.image.shape[1::-1])
    true_inside, found_inside = (((p > border) & (p < far_side - border)).all(axis=1) for p in (scene.xy, xy))
    answers, table = np.full(len(scene.xy), -1), np.zeros((len(STATES) + 1,) * 2)
    answers[true], found_inside[found] = state[found], False
    np.add.at(table, (scene.state[true_inside], answers[true_inside]), 1)
    np.add.at(table[-1], state[found_inside], 1)
    return table


def errors_of(scores: list[dict[str, Any]]) -> dict[str, float]:
    """The standard errors that go into every interval, as fractions."""
    sharp = [row for row in scores if row["balanced_accuracy_pct"] is not None]

    def pooled(rows: list[dict[str, Any]], column: str) -> float:
        return round(float(np.sqrt(np.mean([(row[column] or 0) ** 2 for row in rows]))) / 100, 4)

    coarse = pooled([row for row in scores if row not in sharp], "miss_rmse_points")
    return {f"{name}_sd": pooled(sharp, f"{name}_rmse_points") for name in ("miss", "floating", "damaged")} | {
        "coarse_miss_sd": max(coarse, REAL_COARSE_MISS_SD),
        "relative_sd": pooled(sharp, "high_rate_error_pct"),
    }


def score_closeups(model: Model, folder: Path) -> list[dict[str, Any]]:
    """How many whole real hills are found, and stay qualified. Their outlines omit some hills, so no precision."""
    closeups, rows = read_closeups(folder), []
    for gsd_mm in (GSD_MM, 2.0, 5.0):
        table = np.zeros(len(STATES) + 1)
        for closeup in closeups:
            middles = np.reshape([hill.corner + hill.middle for hill in closeup.hills], (-1, 2))
            scene = Scene(closeup.image, GSD_MM, middles, np.full(len(middles), QUALIFIED)).resampled(gsd_mm)
            objects = count_picture(scene.image, model, gsd_mm).objects
            found = pair_up(scene.xy, np.column_stack([objects["x"], objects["y"]]), 1000 * MATCH_M / gsd_mm)[1]
            np.add.at(table, [STATES.index(state) for state in objects["state"][found]], 1)
            table[-1] += len(middles) - len(found)
        hills = table.sum() - table[[MISSING, -1]].sum()
        shares = {"found_pct": _percent(hills, table.sum()), "qualified_pct": _percent(table[0], table[:3].sum())}
        rows.append({"gsd_mm": gsd_mm, "real_hills": int(table.sum())} | shares)
    return rows


def _figures(tables: Array) -> dict[str, Any]:
    table = tables.sum(axis=0)
    true, found = tables.sum(axis=2), tables.sum(axis=1)
    true_hills, found_hills = true[:, _HILL].sum(axis=1), found[:, _HILL].sum(axis=1)
    true_rates, found_rates = (part / np.maximum(part[:, :-1].sum(axis=1, keepdims=True), 1) for part in (true, found))
    off, usual = found_rates - true_rates, tables[::2].sum(axis=0)
    recalls = _recalls(table)
    sharp = None not in recalls.values()
    high = off[1::2, 1:3].ravel() / MANY_FAULTS
    return {
        "hill_f1": _f1(table, _HILL),
        "count_error_pct": _percent(np.mean(abs(found_hills - true_hills) / np.maximum(true_hills, 1)), 1),
        "gap_f1": _f1(usual, [MISSING]),
        **recalls,
        "balanced_accuracy_pct": _percent(sum(filter(None, recalls.values())), 300) if sharp else None,
        "miss_rmse_points": _rms_pct(off[::2, MISSING]),
        "floating_rmse_points": _rms_pct(off[::2, FLOATING]) if sharp else None,
        "damaged_rmse_points": _rms_pct(off[::2, DAMAGED]) if sharp else None,
        "high_rate_error_pct": _rms_pct(high) if sharp else None,
    }


def _f1(table: Array, states: list[int]) -> float:
    """Of finding those states, whichever of them is found."""
    return round(float(2 * table[states][:, states].sum() / max(table[states].sum() + table[:, states].sum(), 1)), 3)


def _recalls(table: Array) -> dict[str, float | None]:
    return {f"{STATES[state]}_recall_pct": _percent(table[state, state], table[state, :3].sum()) for state in range(3)}


def _percent(part: float, whole: float) -> float | None:
    return round(100 * float(part / whole), 1) if whole else None


def _rms_pct(errors: Array) -> float:
    return round(100 * float(np.sqrt(np.mean(errors**2))), 2)
