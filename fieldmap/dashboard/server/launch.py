"""Starting the dashboard."""

import contextlib
import importlib
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware

from fieldmap.core.errors import FieldmapError
from fieldmap.dashboard.farm import open_farm
from fieldmap.dashboard.server.guard import Guard, is_loopback
from fieldmap.dashboard.server.routes import routes
from fieldmap.dashboard.site import PASSWORD_VARIABLE, Site

CONFIG = {
    "browser.gatherUsageStats": False,
    "client.disableDataExport": True,  # its CSV would let a field's name run as a formula
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "logger.hideWelcomeMessage": True,  # it asks a web service for this computer's address
    "server.address": "127.0.0.1",
    "server.fileWatcherType": "none",
    "server.maxUploadSize": 100,
    "server.showEmailPrompt": False,
    "theme.base": "light",
    "theme.primaryColor": "#1f6b45",
    "theme.backgroundColor": "#fafbf8",
    "theme.secondaryBackgroundColor": "#eef1ea",
    "theme.textColor": "#1d2a22",
    "theme.borderColor": "#d8ded3",
}
"""`.streamlit/config.toml` holds the same for `streamlit run`."""


def serve(
    store: Path,
    *,
    data: Sequence[Path] = (),
    host: str = "127.0.0.1",
    port: int | None = None,
    password: str | None = None,
    browser: bool = True,
) -> None:
    """Serve the dashboard of a GeoPackage, which need not exist yet, until the process is stopped.

    The browser can choose imagery only in the `data` folders, by default the store's, and if there is no `password`
    on cards. A `host` other than this computer's loopback address needs a `password`. With no `port`, the first free
    one from 8501 is taken.
    """
    site = Site.of(store, data, password)
    if site.password is None and not is_loopback(host):
        raise FieldmapError(f"Serving on {host} lets other computers in. Set a password in {PASSWORD_VARIABLE} first.")
    open_farm(site.store)  # a file that is not a store is refused here, in the terminal
    chosen: dict[str, Any] = {"server.address": host} | ({} if port is None else {"server.port": port})
    st.App(**blueprint(site)).run(config=CONFIG | chosen | ({} if browser else {"server.headless": True}))


def blueprint(site: Site) -> dict[str, Any]:
    """The arguments of `st.App`."""

    def page() -> None:
        from fieldmap.dashboard.pages.shell import show

        show(site)

    @contextlib.asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        host, port = st.get_option("server.address"), st.get_option("server.port")
        everywhere = host in (None, "0.0.0.0", "::")
        url = f"http://{'127.0.0.1' if everywhere else f'[{host}]' if ':' in host else host}:{port}"
        print(f"The dashboard of {site.store} is at {url}", flush=True)
        if everywhere:
            print(f"Other devices reach it at this computer's address, port {port}.", file=sys.stderr)
        print("Press Ctrl+C to stop it.", file=sys.stderr)
        threading.Thread(target=_warm_up, args=[url], daemon=True).start()
        yield

    guard = Middleware(Guard, password=site.password)
    return {"script_path": page, "routes": routes(site), "middleware": [guard], "lifespan": lifespan}


def _warm_up(url: str) -> None:
    """Import the pages while the browser starts."""
    if not st.get_option("server.headless"):
        threading.Timer(0.3, webbrowser.open, [url]).start()
    for module in ("folium.plugins", *(f"fieldmap.dashboard.pages.{page}" for page in ("shell", "farm", "field"))):
        importlib.import_module(module)
