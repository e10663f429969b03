"""Drought in a pot trial, from leaf counts or from photos."""

import datetime
from pathlib import Path

from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.parallel import Progress, in_order, silent
from fieldmap.crops.maize.side import count_side_view
from fieldmap.crops.maize.trial.growth import Growth, fit_growth
from fieldmap.crops.maize.trial.table import read_trial
from fieldmap.imagery.decode import decode_upright
from fieldmap.models.model import find_model

MIXED = "Some rows are counts and some are photos. Photos miss dead leaves, so use one kind for all groups on a date."


def analyse_trial(
    table: str | Path,
    *,
    control: str | None = None,
    since: datetime.date | None = None,
    model: str | Path | None = None,
    progress: Progress = silent,
) -> Growth:
    """Growth lines, lags and leaf appearance rates from a table of plant, date, group, and leaves or photo.

    `control` is the watered group, and `since` the day that the deficit began. A row's count overrules its photo.
    """
    rows, notes = read_trial(Path(table)), []
    waiting = rows[rows.leaves.isna()]
    if len(waiting):
        for photo, line in zip(waiting.photo, waiting.line, strict=True):
            if not photo.is_file():
                raise FieldmapError(
                    f"{table}, line {line}: {photo} does not exist. Give its path from the table's folder."
                )
        counter = find_model("leaves", model)

        def attempt(photo: Path) -> float | str:
            try:
                return count_side_view(decode_upright(photo), counter)
            except UnusableImage as error:
                return f"{photo} was left out. {error}"

        results = in_order(attempt, list(waiting.photo), "Counting", progress)
        notes = [result for result in results if isinstance(result, str)]
        if len(notes) == len(rows):
            raise FieldmapError(f"No photo could be counted. {notes[0]}")
        rows.loc[waiting.index, "leaves"] = [float("nan") if isinstance(result, str) else result for result in results]
        notes += [MIXED] * (len(waiting) < len(rows))
    return fit_growth(rows.dropna(subset="leaves"), control, since, tuple(notes))
