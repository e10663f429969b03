"""`fieldmap dashboard`."""

from pathlib import Path
from typing import Annotated

import typer

from fieldmap.cli.app import StoreArgument, app

PortOption = Annotated[int | None, typer.Option(min=0, max=65535, help="By default the first free one from 8501.")]
BrowserOption = Annotated[bool, typer.Option(help="Open the dashboard in a browser.")]


@app.command()
def dashboard(
    store: StoreArgument = Path("farm.gpkg"),
    data: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FOLDER", help="Where photos can be picked, besides cards; repeatable. By default the store's."
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 serves other devices, with a password in FIELDMAP_PASSWORD.")
    ] = "127.0.0.1",
    port: PortOption = None,
    browser: BrowserOption = True,
) -> None:
    """Open the farm's dashboard. A GeoPackage that does not exist yet starts a new farm."""
    from fieldmap.dashboard.server.launch import serve

    if not store.exists():
        typer.echo(f"{store} does not exist yet, so the dashboard starts a new farm.", err=True)
    serve(store, data=data or (), host=host, port=port, browser=browser)
