"""`fieldmap demo`."""

from pathlib import Path
from typing import Annotated

import typer

from fieldmap.cli.app import app
from fieldmap.cli.commands.dashboard import BrowserOption, PortOption


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="FARM.gpkg", help="The GeoPackage to make.")] = Path("demo.gpkg"),
    serve: Annotated[bool, typer.Option(help="Open the dashboard afterwards.")] = True,
    port: PortOption = None,
    browser: BrowserOption = True,
) -> None:
    """Analyse the simulated sample flights, and open the dashboard."""
    from fieldmap.cli.output import progress_bars
    from fieldmap.cli.results import print_result
    from fieldmap.survey import demo as samples

    with progress_bars() as progress:
        results = samples.demo(out, progress)
    for result in results:
        print_result(result)
    print(f"\n{out} holds the sample farm. Its photos are simulated.", flush=True)
    if serve:
        from fieldmap.dashboard.server import launch

        launch.serve(out, data=[out.parent, samples.samples_folder() / "flights"], port=port, browser=browser)
