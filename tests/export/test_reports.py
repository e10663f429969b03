"""The PDF report and the HTML map."""

import io
import json
import shutil

import numpy as np
import pypdf
import pypdfium2
import pytest
import shapely
from affine import Affine
from PIL import Image, ImageColor
from playwright.sync_api import sync_playwright

from fieldmap import crops
from fieldmap.core import themes
from fieldmap.core.figures import format_figure
from fieldmap.export import wording
from fieldmap.export.export import export
from fieldmap.export.job import Job
from fieldmap.export.report import samples
from fieldmap.export.report.basis import basis
from fieldmap.export.report.picture import Picture
from fieldmap.export.selection import Selection
from fieldmap.imagery.decode import digest_of
from fieldmap.imagery.patch import Patch
from fieldmap.store.opening import reading
from tests.dashboard.browsing import launch
from tests.export.farm import FORMULA, MARKUP, PATH, stored

YIELD = crops.summary_themes_of("wheat")[0]


def squeezed(text):
    return "".join(text.replace("\u200b", "").split())


@pytest.mark.parametrize(
    ("language", "units", "phrases"),
    [
        ("en", "ha", ["Over the", "% limit", "Unverified", "Sample photos", "Assumptions", "Hatched", "5 m"]),
        ("zh", "mu", ["的上限", "未经验证", "样本照片", "假设与方法", "斜线", "北"]),
    ],
)
def test_the_report_has_a_page_for_each_field(farm, tmp_path, language, units, phrases):
    (path,) = export(farm, "pdf", tmp_path, language=language)
    pages = pypdf.PdfReader(path).pages
    texts = [squeezed(page.extract_text()) for page in pages]
    *summary, _, rice, first, second = texts
    assert len(summary) == 3
    assert all(squeezed(phrase) in rice for phrase in (MARKUP, *phrases))
    for text, name, flight in ((first, FORMULA, "Later in May"), (second, PATH, "May")):
        (row,) = stored(farm, "field_summary", field=name, flight=flight)
        figure = squeezed(format_figure(row, "yield_t_ha", "t/ha", language, units))
        assert name in text and figure in text
        assert name in summary[-1] and figure[figure.index("(") :] in summary[-1]
    fonts = [font["/DescendantFonts"][0]["/FontDescriptor"] for font in pages[-1]["/Resources"]["/Font"].values()]
    assert fonts and all("NotoSansCJK" in font["/FontName"] and "/FontFile3" in font for font in fonts)


def test_a_scale_from_sampling_frames_is_named_in_the_reports_language(farm, tmp_path):
    with reading(shutil.copy(farm, tmp_path / "farm.gpkg")) as store:
        store.update("photos", {"height_source": "frame"})
        selection = Selection(store)
        assert "比例依据：取样框" in basis(Job(tmp_path, "farm", None, "zh"), selection, selection.summaries[0])


def test_the_map_has_each_cells_colour_in_its_place(farm, tmp_path):
    export(farm, "pdf", tmp_path, fields=[FORMULA])  # nothing of an earlier report may show in the next
    (path,) = export(farm, "pdf", tmp_path, fields=[PATH])
    pixels = np.array(pypdfium2.PdfDocument(path.read_bytes())[1].render(3).to_pil().convert("RGB"))
    pixels = pixels[: len(pixels) * 45 // 100, : pixels.shape[1] * 7 // 10]  # the map, without its legend
    colours = [ImageColor.getrgb(colour) for colour in YIELD.colours]
    rows, columns = np.nonzero((pixels[:, :, None] == colours).all(axis=3).any(axis=2))
    west, south, east, north = stored(farm, "fields", field=PATH)[0]["geometry"].bounds
    cells = [row for row in stored(farm, "yield_map", field=PATH) if row["measured"]]
    cells = [row for row in cells if row["geometry"].area > 0.9 * max(other["geometry"].area for other in cells)]
    assert len(cells) > 20
    for row in cells:
        lon, lat = row["geometry"].centroid.coords[0]
        x = np.interp(lon, [west, east], [columns.min(), columns.max()])
        y = np.interp(lat, [south, north], [rows.max(), rows.min()])
        assert f"#{bytes(pixels[int(y), int(x)]).hex()}" == themes.colours(YIELD, [row["yield_t_ha"]])[0]


def test_the_scale_bar_is_as_long_as_it_says(tmp_path):
    placed = Picture(shapely.box(0, 0, 300, 100), 900).save(tmp_path / "map.svg", np.array([[0, 0], [50, 0]]))
    (left, _), (right, _) = placed["labels"]
    assert (placed["bar_label"], placed["bar"]) == ("50 m", pytest.approx(right - left))


def test_samples_come_from_the_photo_only_while_it_is_the_same_photo(farm, tmp_path, monkeypatch):
    class Red:
        def read(self, area, needs):
            return Patch(np.full((8, 8, 3), (0, 0, 255), np.uint8), Affine.scale(0.01), area, 10)

    photo = tmp_path / "a.jpg"
    photo.write_bytes(b"as flown")
    monkeypatch.setattr(samples, "restore", lambda source: Red())
    with reading(shutil.copy(farm, tmp_path / "farm.gpkg")) as store:
        store.update("observations", {"source": json.dumps({"path": str(photo), "digest": digest_of(photo)})})
        selection = Selection(store)
        (sharp,) = samples.choose_samples(store, selection.summaries[0])
        photo.write_bytes(b"another flight")
        (kept,) = samples.choose_samples(store, selection.summaries[0])
    assert sharp.image.getpixel((0, 0)) == (255, 0, 0)
    assert kept.image.getpixel((0, 0)) == pytest.approx((128, 128, 0), abs=3)
    assert selection.summaries[0]["geometry"].contains(kept.centre)


def test_joined_notes_are_each_translated(farm, tmp_path):
    assumed = "The yield is assumed: it rests on a default ear mass. Weigh the grain of 100 ears to narrow it."
    row = stored(farm, "field_summary")[0] | {"note": f"{assumed} Unknown. None of this field could be judged."}
    note = wording.field_facts(Job(tmp_path, "farm", None, "zh"), row)["note"]
    assert note.startswith("产量为假定值") and note.endswith("。Unknown. 该地块没有可判读的区域。")


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        yield launch(playwright).new_page(offline=True, bypass_csp=True, viewport={"width": 1400, "height": 900})


def test_the_html_map_works_offline_and_shows_the_stored_values(farm, tmp_path, page):
    (path,) = export(farm, "html", tmp_path)
    requests, errors = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(path.as_uri())
    page.add_style_tag(content=".leaflet-tooltip { display: none } .leaflet-tile { opacity: 1 !important }")

    def popup_at(row):
        """The colour of the row's middle, and what a click there says."""
        lon, lat = row["geometry"].centroid.coords[0]
        page.evaluate("at => { map.closePopup(); map.stop().setView(at, 22, { reset: true }) }", [lat, lon])
        page.wait_for_function("() => !tiles.isLoading() && !document.querySelector('.leaflet-popup')")
        picture = Image.open(io.BytesIO(page.locator("#map").screenshot())).convert("RGB")
        page.locator("#map").click()
        colour = picture.getpixel((picture.width // 2, picture.height // 2))
        return f"#{bytes(colour).hex()}", page.locator(".leaflet-popup-content").inner_text()

    cells = stored(farm, "yield_map", flight="Later in May")
    for row in (cells[12], cells[-12]):
        colour, text = popup_at(row)
        assert f"{row['yield_t_ha']:.3g} ({row['yield_t_ha_low']:.3g} – {row['yield_t_ha_high']:.3g})" in text
        assert ("Interpolated" in text) != bool(row["measured"])
        assert not row["measured"] or colour == themes.colours(YIELD, [row["yield_t_ha"]])[0]
    page.select_option("#flight", MARKUP)
    page.select_option("#view", label="Hills")
    hill = next(row for row in stored(farm, "hills")[12:] if row["state"] == "missing")
    assert popup_at(hill)[1].startswith(f"{MARKUP}\n{MARKUP}\nHills: missing")
    page.select_option("#view", label="Replanting")
    assert popup_at(stored(farm, "replant_zones")[0])[0] == "#0072b2"
    assert page.locator("h2 button:visible").all_inner_texts() == [MARKUP]
    assert (requests, errors, page.locator("img").count()) == ([path.as_uri()], [], 0)
