"""Starting a dashboard, and using it in Chromium as a person would."""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys

import numpy as np
from PIL import Image, ImageColor
from playwright.sync_api import expect

PATIENCE_MS = 90_000
FIELDMAP = [sys.executable, "-m", "fieldmap"]


def launch(playwright):
    """The system's Chromium, or else Playwright's own. It can find no host but this computer."""
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    options = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", "--disable-gpu"]
    return playwright.chromium.launch(executable_path=path, args=[*options, "--disable-software-rasterizer"])


@contextlib.contextmanager
def serving(command, cwd=None, **environment):
    """The address of the dashboard that the command starts."""
    environment = {name: value for name, value in os.environ.items() if name != "FIELDMAP_PASSWORD"} | environment
    environment["PYTHONIOENCODING"] = "utf-8"
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, encoding="utf-8", cwd=cwd, env=environment
    ) as server:
        try:
            yield next(found[0] for line in server.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            server.terminate()


def dashboard(store, *options, **environment):
    return serving([*FIELDMAP, "dashboard", store, "--port", "0", "--no-browser", *options], **environment)


class Visitor:
    """One tab. Requests to any other address are recorded in `outside`."""

    def __init__(self, context, url):
        self.url, self.outside, self.errors, self.tiles = url, [], [], []
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        self.page.on("request", self._note_request)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note_refusal)
        self.page.on("response", lambda answer: "/fieldmap/tiles/" in answer.url and self.tiles.append(answer))
        self.frame = self.page.frame_locator("iframe[title*=st_folium]")
        self.map = self.frame.locator("#map_div")

    def _note_request(self, request):
        if not request.url.removeprefix("blob:").startswith((self.url, "data:")):
            self.outside.append(request.url)

    def _note_refusal(self, message):
        if "Content Security Policy" in message.text:  # such a request is stopped before it is made
            self.outside.append(message.text)

    def open(self, path=""):
        self.page.goto(f"{self.url}/{path}")
        self.wait()
        return self

    def wait(self):
        expect(self.page.locator("[data-test-script-state=notRunning] p[class^=fm-]").first).to_be_attached()
        expect(self.page.locator("[data-stale=true]")).to_have_count(0)
        assert not self.page.get_by_test_id("stException").all_inner_texts()

    def see(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        self.wait()

    def see_in_table(self, text):
        self.page.get_by_test_id("stDataFrame").first.scroll_into_view_if_needed()
        expect(self.page.locator("td[role=gridcell]", has_text=text).first).to_be_attached()

    def go(self, title):
        self.page.locator("a:visible", has=self.page.get_by_text(title, exact=True)).first.click()

    def press(self, name):
        self.page.locator("button:visible", has=self.page.get_by_text(name, exact=True)).first.click()

    def select(self, label, option):
        box = self.page.get_by_role("combobox", name=re.compile(f"{re.escape(label)}$"))
        box.scroll_into_view_if_needed()
        self.page.wait_for_timeout(300)  # a scroll closes the list
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True)
        box.fill(text)
        box.press("Tab")

    def card(self, label):
        return self.page.locator(".fm-card", has=self.page.get_by_text(label, exact=True))

    def wait_for_map(self, tiles=None):
        expect(self.frame.locator(".fm-zoom")).to_be_visible()
        if tiles:
            expect(self.frame.locator(f"img.leaflet-tile-loaded[src*='{tiles}']").first).to_be_attached()
            expect(self.frame.locator("img.leaflet-tile:not(.leaflet-tile-loaded)")).to_have_count(0)

    def click_map(self, lon, lat):
        self.wait_for_map()
        at = self.map.evaluate("(_, place) => window.map.latLngToContainerPoint(place)", [lat, lon])
        self.map.click(position={"x": at["x"], "y": at["y"]})

    def colours_on_map(self, colours):
        """Those of the colours that cover some of the map on the screen."""
        self.page.wait_for_timeout(500)  # tiles fade in
        pixels = np.array(Image.open(io.BytesIO(self.map.screenshot())).convert("RGB"), int)
        return {colour for colour in colours if (abs(pixels - ImageColor.getrgb(colour)).max(axis=2) < 6).sum() > 30}

    def draw(self, corners):
        expect(self.frame.get_by_text("Finish")).to_be_visible()
        for corner in corners:
            self.click_map(*corner)
        self.frame.get_by_text("Finish").click()
        self.see("Drawn:")

    def upload(self, name, text):
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        self.page.locator("input[type=file]").set_input_files(file)

    def edit_first_row(self, column, text):
        """The table is painted on a canvas, so it is worked by the keyboard."""
        table = self.page.locator(".dvn-scroller")
        table.scroll_into_view_if_needed()
        for _ in range(20):  # it drops a click that comes as it scrolls into view or takes the focus
            table.click(position={"x": 40, "y": 52})
            self.page.wait_for_timeout(700)
            if self.page.get_by_test_id("glide-cell-0-0").get_attribute("aria-selected") == "true":
                break
        for place, key in enumerate([*["ArrowRight"] * column, "Enter"]):
            cell = self.page.get_by_test_id(f"glide-cell-{place}-0")
            expect(cell).to_have_attribute("aria-selected", "true")
            self.page.keyboard.press(key)
        editor = self.page.locator("textarea.gdg-input")
        editor.fill(text)
        editor.press("Enter")
        self.see_in_table(text)
        self.page.wait_for_timeout(500)  # it sends its edits after a pause
