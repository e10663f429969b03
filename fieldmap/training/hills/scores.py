"""Scoring a model for hills on simulated paddies and on real close-ups."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from fieldmap.core.arrays import Array, Points
from fieldmap.crops.rice.layers import DAMAGED, FLOATING, MISSING, QUALIFIED, STATES
from fieldmap.models.model import Model, find_model
from fieldmap.simulate.rice.conditions import draw_conditions
from fieldmap.survey.count_hills import count_picture
from fieldmap.training.hills.closeups import GSD_MM, read_closeups
from fieldmap.training.hills.removal import score_removal
from fieldmap.training.hills.scenes import Scene, draw_machine, draw_scene

SCORED_GSD_MM = (0.8, 1.4, 2.0, 3.0, 5.0, 6.0)
SIDE_M, BORDER_M = 2.6, 0.2
MATCH_M = 0.07
USUAL_FAULTS, MANY_FAULTS = 0.02, 0.15
REAL_COARSE_MISS_SD = 0.015
"""Assumed. Faint real hills go unseen more often than drawn ones, and no real labels say by how much."""


def evaluate_hills(
    model: str | Path | None = None,
    *,
    closeups: str | Path | None = None,
    positions: str | Path | None = None,
    scenes: int = 32,
) -> dict[str, list[dict[str, Any]]]:
    """Tables of scores by their titles."""
    chosen, tables = find_model("hills", model), {}
    if positions:
        tables["Real positions with 5% of the hills removed"] = score_removal(Path(positions))
    if closeups:
        tables["Real close-ups (the shipped models trained on them)"] = score_closeups(chosen, Path(closeups))
    return tables | {"Simulated paddies with grounds and suns left out of training": score_simulated(chosen, scenes)}


def score_simulated(model: Model, scenes: int = 32, held_out: bool = True) -> list[dict[str, Any]]:
    """A row for each resolution, from finding hills to classing them, on grounds and suns left out of training.

    Every second paddy has many faults, to measure recall; the rest have a usual number, to measure rates.
    """
    tables: dict[float, list[Array]] = {gsd_mm: [] for gsd_mm in SCORED_GSD_MM}
    for number in range(scenes):
        rng = np.random.default_rng([3, number])
        faults = MANY_FAULTS if number % 2 else USUAL_FAULTS
        conditions = draw_conditions(rng, held_out)
        scene = draw_scene(SIDE_M, SCORED_GSD_MM[0], draw_machine(rng, faults, faults), rng, conditions=conditions)
        for gsd_mm, table in tables.items():
            table.append(confusion(scene.photographed(gsd_mm, rng), model))
    return [{"gsd_mm": gsd_mm} | _figures(np.array(table)) for gsd_mm, table in tables.items()]


def confusion(scene: Scene, model: Model) -> Array:
    """True states down and found states across, each with a last place for none. The border is left out."""
    objects = count_picture(scene.image, model, scene.gsd_mm).objects
    xy, state = np.column_stack([objects["x"], objects["y"]]), np.array([*map(STATES.index, objects["state"])], int)
    true, found = pair_up(scene.xy, xy, 1000 * MATCH_M / scene.gsd_mm)
    border, far_side = 1000 * BORDER_M / scene.gsd_mm, np.array(scene.image.shape[1::-1])
    true_inside, found_inside = (((p > border) & (p < far_side - border)).all(axis=1) for p in (scene.xy, xy))
    answers, table = np.full(len(scene.xy), -1), np.zeros((len(STATES) + 1,) * 2)
    answers[true], found_inside[found] = state[found], False
    np.add.at(table, (scene.state[true_inside], answers[true_inside]), 1)
    np.add.at(table[-1], state[found_inside], 1)
    return table


def pair_up(true: Points, found: Points, reach: float) -> tuple[Array, Array]:
    """Indices of one-to-one pairs within reach, nearest first."""
    pairs = np.sort(KDTree(true).sparse_distance_matrix(KDTree(found), reach, output_type="ndarray"), order="v")
    for side in ("i", "j"):
        pairs = pairs[np.sort(np.unique(pairs[side], return_index=True)[1])]
    return pairs["i"], pairs["j"]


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
    table, hill = tables.sum(axis=0), ~np.isin(np.arange(len(STATES) + 1), [MISSING, len(STATES)])
    true, found = tables.sum(axis=2), tables.sum(axis=1)
    true_hills, found_hills = true[:, hill].sum(axis=1), found[:, hill].sum(axis=1)
    true_rates, found_rates = (part / np.maximum(part[:, :-1].sum(axis=1, keepdims=True), 1) for part in (true, found))
    off, usual = found_rates - true_rates, tables[::2].sum(axis=0)
    recalls = [_percent(table[state, state], table[state, :3].sum()) for state in range(3)]
    sharp = None not in recalls
    high = off[1::2, 1:3].ravel() / MANY_FAULTS
    return {
        "hill_f1": round(2 * table[hill][:, hill].sum() / (true_hills.sum() + found_hills.sum()), 3),
        "count_error_pct": _percent(np.mean(abs(found_hills - true_hills) / np.maximum(true_hills, 1)), 1),
        "gap_f1": round(2 * usual[MISSING, MISSING] / max(usual[MISSING].sum() + usual[:, MISSING].sum(), 1), 3),
        **{f"{STATES[state]}_recall_pct": recall for state, recall in enumerate(recalls)},
        "balanced_accuracy_pct": _percent(sum(filter(None, recalls)), 300) if sharp else None,
        "miss_rmse_points": _rms_pct(off[::2, MISSING]),
        "floating_rmse_points": _rms_pct(off[::2, FLOATING]) if sharp else None,
        "damaged_rmse_points": _rms_pct(off[::2, DAMAGED]) if sharp else None,
        "high_rate_error_pct": _rms_pct(high) if sharp else None,
    }


def _percent(part: float, whole: float) -> float | None:
    return round(100 * float(part / whole), 1) if whole else None


def _rms_pct(errors: Array) -> float:
    return round(100 * float(np.sqrt(np.mean(errors**2))), 2)
