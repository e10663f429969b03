"""`fieldmap calibrate` and `fieldmap labels`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fieldmap.cli.app import StoreArgument, app


def _table(columns: str) -> Any:
    return typer.Option(metavar="FILE", help=f"A table of {columns}.")


@app.command()
def calibrate(
    store: StoreArgument,
    quadrats: Annotated[Path | None, _table("field, ears, area_m2, and if known latitude and longitude")] = None,
    grain: Annotated[Path | None, _table("field or variety, ears, grain_g, moisture_pct, and if wanted zone")] = None,
    harvest: Annotated[Path | None, _table("field, harvest_t and moisture_pct")] = None,
    season: Annotated[str | None, typer.Option(metavar="YEAR", help="By default the latest with wheat.")] = None,
    undo: Annotated[list[int] | None, typer.Option(metavar="NUMBER", help="Set a measurement aside.")] = None,
    redo: Annotated[list[int] | None, typer.Option(metavar="NUMBER", help="Take one up again.")] = None,
) -> None:
    """Correct wheat results with quadrats, threshed grain or the harvest. With no option, list the measurements."""
    from fieldmap.cli.results import print_crop, print_measurements
    from fieldmap.store.opening import reading
    from fieldmap.survey import calibrate
    from fieldmap.survey.measurements import Kind, read_measurements

    tables: dict[Kind, Path | None] = {"quadrat": quadrats, "grain": grain, "harvest": harvest}
    measurements = [one for kind, path in tables.items() if path for one in read_measurements(path, kind)]
    if any(tables.values()):
        print(f"{calibrate.calibrate(store, measurements, season)} of {len(measurements)} measurements were new.")
    for numbers, withdrawn in ((undo, True), (redo, False)):
        if numbers:
            calibrate.undo(store, numbers, withdrawn)
    print_measurements(calibrate.list_measurements(store))
    with reading(store) as opened:
        rows = opened.records("field_summary", crop="wheat") if opened.has("field_summary") else []
    for flight in dict.fromkeys(row["flight"] for row in rows):
        print(f"\nFlight '{flight}'")
        print_crop("wheat", [row for row in rows if row["flight"] == flight])


@app.command()
def labels(
    store: StoreArgument, out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write them.")]
) -> None:
    """Write the answers given on the review page as training labels."""
    from fieldmap.survey.labels import export_labels

    print(*export_labels(store, out), sep="\n")
