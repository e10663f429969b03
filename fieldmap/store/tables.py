"""The tables that every store has, whatever its crops."""

from collections.abc import Iterable

from fieldmap.core.layers import RESULT_KEY, Column, Layer

FORMAT_VERSION = 2

_FLIGHT, _FIELD, _FIELD_ID = RESULT_KEY
_CROP = Column("crop", "TEXT", "The crop")
SEASON = Column("season", "TEXT", "The year, followed by (2) for the crop's second planting in it")
_DATE = Column("date", "DATE", "The day of the flight")
_GSD = Column("gsd_mm", "REAL", "Ground size of a pixel at the image's centre", "mm")
_ENTERED = Column("entered_at", "TEXT", "When the user entered it, in ISO 8601")
_ORIGIN = (
    Column("origin_lon", "REAL", "Longitude of the origin of its metric plane", "°"),
    Column("origin_lat", "REAL", "Latitude of the origin of its metric plane", "°"),
)

ABOUT = Layer(
    "fieldmap",
    "The store's format version, and which layers hold results",
    None,
    (Column("key", "TEXT", "format_version, or result_layer"), Column("value", "TEXT", "Its value")),
)
FIELDS = Layer(
    "fields",
    "Field boundaries, with the attributes of the user's file",
    "MultiPolygon",
    (_FIELD, _FIELD_ID, Column("area_m2", "REAL", "Area inside the boundary", "m²"), *_ORIGIN),
)

# What the user entered. No run deletes these.
SEASONS = Layer(
    "seasons",
    "What the user has said of each field's crop in each season",
    None,
    (_FIELD_ID, _CROP, SEASON, Column("settings", "TEXT", "Variety, dates, ear mass and so on, as JSON")),
)
LEFT_OUT = Layer(
    "left_out",
    "Ground that the user has left out of a season's results",
    "MultiPolygon",
    (_FIELD_ID, _CROP, SEASON, Column("reason", "TEXT", "Why, such as lodging")),
)

CHECKS = Layer(
    "checks",
    "Patches drawn at random for the user to check, with their pictures",
    "MultiPolygon",
    (
        _FIELD_ID,
        _CROP,
        Column("digest", "TEXT", "The image that it was cut from"),
        Column("chance", "REAL", "How likely it was to be drawn, against 1 for ground drawn evenly"),
        Column("in_source", "BLOB", "The patch in that image's pixels, as WKB"),
        Column("picture", "BLOB", "A JPEG of the patch and the ground around it"),
        _GSD,
        Column("outline", "BLOB", "The patch in the picture's pixels, as WKB"),
        Column("marks", "TEXT", "The model's x, y and number for each object, as JSON"),
        Column("withdrawn", "BOOLEAN", "True if the user has set it aside"),
    ),
)
ANSWERS = Layer(
    "answers",
    "Every answer to a check. The latest counts",
    None,
    (
        Column("check_id", "INTEGER", "The row of checks"),
        Column("marks", "TEXT", "The user's x, y and number for each object, as JSON; empty if they could not tell"),
        _ENTERED,
    ),
)
MEASUREMENTS = Layer(
    "measurements",
    "Quadrat counts, threshed grain and harvested weights",
    "Point",
    (
        _FIELD_ID,
        SEASON,
        Column("variety", "TEXT", "The variety"),
        Column("kind", "TEXT", "quadrat, grain or harvest"),
        Column("zone", "TEXT", "The yield zone that the grain came from"),
        Column("ears", "REAL", "Ears counted or threshed"),
        Column("area_m2", "REAL", "Area of the quadrat", "m²"),
        Column("grain_g", "REAL", "Threshed grain as weighed", "g"),
        Column("harvest_t", "REAL", "The field's harvest as weighed", "t"),
        Column("moisture_pct", "REAL", "Moisture of the grain when weighed", "%"),
        _ENTERED,
        Column("withdrawn", "BOOLEAN", "True if the user has set it aside"),
    ),
)

# What each run recorded.
FLIGHTS = Layer(
    "flights",
    "What made each flight's results",
    None,
    (
        _FLIGHT,
        _DATE,
        Column("input", "TEXT", "The folder or file that was analysed"),
        *_ORIGIN,
        Column("version", "TEXT", "The version of fieldmap"),
        Column("made_at", "TEXT", "When the run finished, in ISO 8601"),
        Column("options", "TEXT", "The run's options, as JSON"),
    ),
)
FLIGHT_FIELDS = Layer(
    "flight_fields",
    "The boundary, model and settings that each flight used for each field",
    "MultiPolygon",
    (
        _FLIGHT,
        _FIELD_ID,
        _CROP,
        SEASON,
        Column("cell_m", "REAL", "Side of a map cell", "m"),
        Column("settings", "TEXT", "The season's settings that the results rest on, as JSON"),
        Column("model", "TEXT", "The model's name and digest"),
        Column("card", "TEXT", "The model's card, as JSON"),
    ),
)
PHOTOS = Layer(
    "photos",
    "Every file of each flight, with its footprint where it could be placed",
    "MultiPolygon",
    (
        _FLIGHT,
        Column("photo", "TEXT", "File name"),
        Column("path", "TEXT", "Path within the flight's folder"),
        Column("digest", "TEXT", "Identifies the file's content"),
        Column("taken", "TEXT", "The camera's time, in ISO 8601"),
        Column("camera", "TEXT", "Camera model"),
        Column("rtk", "TEXT", "RTK status: fixed, float or none"),
        _GSD,
        Column("height_m", "REAL", "Distance from the camera to the counted surface", "m"),
        Column("height_source", "TEXT", "parallax, laser, terrain, takeoff, usual, frame or orthomosaic"),
        Column("scale_sd_pct", "REAL", "Standard error of lengths on the ground", "%"),
        Column("yaw_correction_deg", "REAL", "Added to a wrong yaw", "°"),
        Column("status", "TEXT", "used or skipped"),
        Column("reason", "TEXT", "Why it was skipped"),
    ),
)
OBSERVATIONS = Layer(
    "observations",
    "The ground that each image counted, and what it found there. Layers are rebuilt from these",
    "MultiPolygon",
    (
        _FLIGHT,
        _CROP,
        _GSD,
        Column("scale_sd", "REAL", "Relative standard error of lengths"),
        Column("source", "TEXT", "The image's path, digest and pose, as JSON"),
        Column("judged", "BLOB", "The part that could be judged, as WKB; empty if all of it"),
        Column("thumbnail", "BLOB", "A JPEG of the geometry's bounding box"),
        Column("arrays", "BLOB", "The detections, as NumPy arrays"),
    ),
)

BASE = (ABOUT, FIELDS, SEASONS, LEFT_OUT, FLIGHTS, FLIGHT_FIELDS, PHOTOS, OBSERVATIONS)


def summary_layer(figures: Iterable[Column]) -> Layer:
    """`field_summary`, with the crops' own columns."""
    columns = (
        *RESULT_KEY,
        _CROP,
        SEASON,
        _DATE,
        Column("variety", "TEXT", "The variety"),
        Column("area_m2", "REAL", "Area of the field, less its margin and the ground left out", "m²"),
        Column("observed_m2", "REAL", "Ground that was photographed and counted", "m²"),
        Column("unjudged_m2", "REAL", "Ground that was photographed but could not be judged", "m²"),
        *figures,
        Column("unverified", "BOOLEAN", "True if a figure comes from a model never scored on real photos"),
        Column("note", "TEXT", "What limits the figures, or why there are none"),
        Column("checks", "INTEGER", "Patches that the user has checked"),
        Column("corrections", "TEXT", "For each checked figure, the model's raw value and its correction, as JSON"),
        Column("budget", "TEXT", "Each figure's standard errors by cause, as JSON"),
    )
    unique = {column.name: column for column in columns}
    return Layer("field_summary", "One row for each flight and field", "MultiPolygon", tuple(unique.values()))
