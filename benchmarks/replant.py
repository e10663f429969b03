"""The replanting schedule against worst-first on simulated farms, and the time to plan 30 ha.

Run from the repository's root: python -m benchmarks.replant [--farms N]
"""

import argparse
import math
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

from fieldmap.cli.output import print_table
from fieldmap.planning.replant import Settings, make_plan, write_files
from fieldmap.planning.replant.paddies import choose_surveys
from fieldmap.planning.replant.planner import jobs_of, survey_zones, working_days
from fieldmap.planning.replant.routes import Jobs
from fieldmap.planning.replant.schedule import Means, schedule
from fieldmap.store.opening import reading
from tests.planning.replant_farms import fill_store, random_farm

CASES = {
    "1 crew, 2 days": Settings(crews=1, days=2),
    "1 crew": Settings(crews=1),
    "2 crews": Settings(crews=2),
    "2 crews, 40 trays": Settings(crews=2, trays=40),
    "6 crews": Settings(crews=6),
}


def in_turn(jobs: Jobs, means: Means, rank: np.ndarray) -> list[np.ndarray]:
    """Each crew in turn takes the first-ranked zone that fits its day, deadline and trays; the nearest of equals."""
    free, routes, trays = np.ones(len(rank), bool), [], means.trays
    for day in np.repeat(range(means.days), means.crews):
        route: list[int] = []
        left_h = means.hours_per_day
        while len(zones := np.flatnonzero(free & (jobs.last_day >= day) & (jobs.trays <= trays))):
            travel_h = jobs.travel_h(route[-1], zones) if route else jobs.wade_h(zones)
            fits = travel_h + jobs.hours[zones] + jobs.wade_h(zones) <= left_h
            if not fits.any():
                break
            at = np.lexsort((travel_h, rank[zones], ~fits))[0]
            route.append(zones[at])
            left_h, trays = left_h - travel_h[at] - jobs.hours[zones[at]], trays - jobs.trays[zones[at]]
            free[zones[at]] = False
        routes.append(np.array(route, int))
    return routes


def ceiling_m2(jobs: Jobs, means: Means) -> float:
    """What no schedule can beat: no travel, and zones that can be done in part."""
    days = np.arange(means.days)
    uses = np.vstack([jobs.hours * (jobs.last_day <= days[:, None]), jobs.trays])
    limits = [*(days + 1) * means.crews * means.hours_per_day, min(means.trays, jobs.trays.sum())]
    return -linprog(-jobs.saved_m2 * (jobs.last_day >= 0), uses, limits, bounds=(0, 1)).fun


def compare(store: Path) -> list[list[tuple[float, float]]]:
    """For each case and method, the share of the ceiling that it saves, and the share of its hours spent travelling."""
    with reading(store) as opened:
        surveys = choose_surveys(opened, Settings())
        zones = [zone for zone in survey_zones(opened, surveys, Settings())[0] if zone["status"] != "machine"]
    results = []
    for settings in CASES.values():
        days, _ = working_days(surveys, settings)
        jobs = jobs_of(zones, days, settings)
        means = Means(settings.crews, len(days), settings.hours_per_day, settings.trays or math.inf)
        worst_paddy = -np.bincount(jobs.paddy, jobs.saved_m2)[jobs.paddy]
        ranks = (-jobs.saved_m2, worst_paddy, jobs.last_day + worst_paddy / 1e6)
        ceiling, scores = ceiling_m2(jobs, means), []
        for routes in (list(schedule(jobs, means).values()), *(in_turn(jobs, means, rank) for rank in ranks)):
            travel = sum(jobs.legs_h(route).sum() for route in routes) / sum(map(jobs.length_h, routes))
            scores.append((jobs.saved_m2[np.concatenate(routes)].sum() / ceiling, travel))
        results.append(scores)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--farms", type=int, default=6)
    farms = parser.parse_args().farms
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        stores = (fill_store(folder / f"{seed}.gpkg", random_farm(seed, 24)) for seed in range(farms))
        scores = np.array([compare(store) for store in stores])
        rows = []
        for case, results in zip(CASES, scores.swapaxes(0, 1), strict=True):
            gains = results[:, 0, 0] / results[:, 1:, 0].max(axis=1) - 1
            cells = [f"{saved:.0%} ({travel:.0%})" for saved, travel in results.mean(axis=0)]
            rows.append([case, *cells, f"{gains.min():+.0%} to {gains.max():+.0%}"])
        print(f"{farms} farms of 12 ha: open ground saved, as a share of the ceiling (share of hours in travel)")
        methods = ["fieldmap", "Worst zone first", "Worst paddy first", "Earliest deadline first"]
        print_table(["Means", *methods, "Against the best of them, by farm"], rows)

        stands = random_farm(farms, 60)
        store = fill_store(folder / "large.gpkg", stands)
        faults = sum(int(stand.missing.sum() + stand.floating.sum()) for stand in stands)
        print(f"\n30 ha: {sum(stand.missing.size for stand in stands):,} positions, {faults:,} gaps")
        for settings in (Settings(), Settings(crews=10)):
            wall, cpu = time.perf_counter(), time.process_time()
            plan = make_plan(store, settings)
            write_files(plan, folder)
            spent = f"{time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s of CPU)"
            print(f"{settings.crews} crews, {len(plan.zones)} zones: planned and written in {spent}")


if __name__ == "__main__":
    main()
