"""What holds on every page: language, small screens, names as text, and privacy."""

import re

import cv2
import numpy as np
from playwright.sync_api import expect

from fieldmap.core.language import translate
from fieldmap.dashboard.farm import open_farm
from fieldmap.dashboard.pages.shell import PAGES
from fieldmap.survey.edits import rename_field
from tests.dashboard.browsing import dashboard

AWKWARD = "<b>东</b> **田** {{7*7}} $1$ :red[x] `y` </script>"


def test_every_page_fits_a_phone_in_chinese_and_shows_names_as_text(farm, visit):
    rename_field(farm, 1, AWKWARD)
    result = open_farm(farm).season("wheat", "2026")[0]
    visitor = visit(width=380, locale="zh-CN")
    main, title = visitor.open("survey").page.get_by_test_id("stMain"), "新建调查"
    for page, (name, _) in PAGES.items():
        visitor.go(translate(name, "zh"))
        expect(main.locator(".fm-title").first).not_to_have_text(title)
        visitor.wait()
        title = main.locator(".fm-title").inner_text()
        assert re.search("[一-鿿]", title)
        assert main.evaluate("main => main.scrollWidth <= main.clientWidth")
        if page == "farm":
            expect(visitor.frame.locator(".fm-tag").first).to_have_text(AWKWARD)
        if page == "field":
            expect(main.locator(".fm-title")).to_have_text(AWKWARD)
            expect(visitor.card("产量")).to_contain_text(f"{result['yield_t_ha'] * 1000 / 15:.0f} 公斤/亩")


def test_nothing_is_asked_of_the_network_until_a_basemap_is_chosen_and_panning_reloads_nothing(farm, visit):
    visitor, sent = visit(), []
    blank = cv2.imencode(".png", np.zeros((256, 256), np.uint8))[1].tobytes()
    visitor.page.route(re.compile("^https://"), lambda route: route.fulfill(body=blank, content_type="image/png"))
    visitor.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    visitor.open("field").wait_for_map("tiles/layer")
    visitor.map.evaluate("() => { window.unchanged = true }")
    sent.clear()
    visitor.frame.get_by_title("Zoom in").click()
    visitor.map.press("ArrowLeft")
    visitor.page.wait_for_timeout(1000)
    assert sent == []
    zoom = visitor.map.evaluate("() => window.map.getZoom()")
    visitor.press("Ear density")
    visitor.wait_for_map("column=ears_m2")
    assert visitor.map.evaluate("() => [window.unchanged, window.map.getZoom()]") == [True, zoom]
    assert visitor.outside == []

    visitor.press("Language and map")
    visitor.select("Online basemap", "Tianditu satellite")
    visitor.see("Your Tianditu key")
    assert visitor.outside == []
    visitor.type("Your Tianditu key (tk)", "abc")
    visitor.wait_for_map("tianditu.gov.cn")
    for name, host in (("OpenStreetMap", "openstreetmap.org"), ("Esri satellite", "arcgisonline.com")):
        visitor.select("Online basemap", name)
        visitor.wait_for_map(host)
    assert {url.split("/")[2] for url in visitor.outside} == {
        "t0.tianditu.gov.cn",
        "tile.openstreetmap.org",
        "server.arcgisonline.com",
    }
    visitor.outside.clear()

    visitor.press("kg/mu")
    visitor.see("kg/mu")
    visitor.press("简体中文")
    expect(visitor.card("产量")).to_contain_text("公斤/亩")
    visitor.page.reload()
    expect(visitor.card("产量")).to_contain_text("公斤/亩")


def test_a_password_guards_pages_tiles_and_downloads(store, visit):
    with dashboard(store, FIELDMAP_PASSWORD="麦子 is golden") as url:
        visitor, stranger = visit(url), visit(url).page.request
        visitor.page.goto(url)
        visitor.type("Password", "wrong")
        visitor.page.keyboard.press("Enter")
        expect(visitor.page.get_by_role("alert")).to_contain_text("That is not the password")
        visitor.type("Password", "麦子 is golden")
        visitor.page.keyboard.press("Enter")
        visitor.see("How is each field doing?")
        visitor.go("Field")
        visitor.wait_for_map("tiles/layer")
        visitor.go("Export")
        visitor.press("Make the files")
        with visitor.page.expect_download() as started:
            visitor.press("Download")
        for address in (visitor.tiles[0].url, started.value.url):
            assert visitor.page.request.get(address).status == 200
            assert stranger.get(address).status == 401
