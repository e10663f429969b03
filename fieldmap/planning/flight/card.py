"""What the pilot reads: the settings, the totals and the advice, in English or Chinese."""

from dataclasses import dataclass

from fieldmap.core.language import Language, translate
from fieldmap.planning.flight.missions import TAKEOFF_WITHIN_M
from fieldmap.planning.flight.plan import Plan, Stage

DOWNWASH_M = 5
WEAK_BASE = 0.3
PATTERNS = {"cover": "Full cover", "sample": "Samples"}
NOT_FLOWN = (
    "These missions have not been flown on a real aircraft. Check each one in the flight app, and watch its first "
    "flight with your hands on the sticks."
)


@dataclass(frozen=True)
class Card:
    headers: list[str]
    settings: list[list[str]]
    """A row for each setting: its name, then its value at each height."""
    total: str
    advice: list[str]


def make_card(plan: Plan, language: Language) -> Card:
    def say(text: str, /, **values: object) -> str:
        return translate(text, language, **values)

    columns = [_settings(stage, language) for stage in plan.stages]
    names = [name for name in columns[0] if any(column[name] for column in columns)]
    total = say(
        "In all: photos {photos:,}, storage {gigabytes:.1f} GB, flying time {hours:.1f} h, missions {missions}, "
        "batteries {batteries} ({minutes:g} minutes each).",
        photos=sum(stage.photos for stage in plan.stages),
        gigabytes=sum(stage.gigabytes for stage in plan.stages),
        hours=sum(stage.hours for stage in plan.stages),
        missions=len(plan.missions),
        batteries=plan.batteries[-1],
        minutes=plan.battery_s / 60,
    )
    return Card(
        [plan.camera.title, *(say(PATTERNS[stage.setup.need.pattern]) for stage in plan.stages)],
        [[say(name), *(column[name] or "-" for column in columns)] for name in names],
        total,
        list(dict.fromkeys(_advice(plan, language))),
    )


def _settings(stage: Stage, language: Language) -> dict[str, str]:
    setup, need = stage.setup, stage.setup.need
    strips, sampled = need.pattern == "cover", need.pattern == "sample"
    return {
        "Height above the soil": f"{setup.height_m:.1f} m",
        "Crop height allowed for": f"{need.surface_m:g} m",
        "Resolution": f"{setup.gsd_mm:.2f} mm/px",
        "Shutter, or faster": f"1/{setup.shutter} s",
        "Speed": f"{setup.speed_m_s:g} m/s",
        "One photo shows": f"{setup.across_m:.1f} x {setup.along_m:.1f} m",
        "Between photos (overlap)": strips * f"{setup.step_m:.1f} m ({1 - setup.step_m / setup.along_m:.0%})",
        "Between strips (overlap)": strips
        * f"{setup.strip_spacing_m:.1f} m ({1 - setup.strip_spacing_m / setup.across_m:.0%})",
        "Number of samples": sampled * f"{sum(len(route.legs) for route in stage.routes):,}",
        "Between a pair's photos (overlap)": (sampled and setup.pair_m > 0)
        * f"{setup.pair_m:.1f} m ({1 - setup.pair_m / setup.across_m:.0%})",
        "Setback from edges": f"{stage.setback_m:g} m",
        "Transit height": f"{stage.transit_m:g} m",
        "Ground counted": f"{stage.counted_share:.1%}",
        "Photos to take": f"{stage.photos:,}",
        "Flying time": translate("{minutes:,.0f} min", language, minutes=60 * stage.hours),
    }


def _advice(plan: Plan, language: Language) -> list[str]:
    camera, wpml = plan.camera, plan.camera.aircraft.wpml
    lines: list[str] = []

    def add(text: str, /, **values: object) -> None:
        lines.append(translate(text, language, **values))

    add(NOT_FLOWN)
    for stage in plan.stages:
        setup, need = stage.setup, stage.setup.need
        if stage.too_narrow:
            add("Left out, because the setback leaves no room to fly: {names}.", names=", ".join(stage.too_narrow))
        if setup.gsd_mm > need.gsd_mm + 0.05:
            add("The height was raised to keep {metres:g} m above the crop.", metres=camera.aircraft.clearance_m)
        if need.pattern == "sample":
            add(
                "The samples should give each field's rates within {precision:g} percentage points (95%), if photos "
                "differ by {variation:g} points. Errors of the model come on top."
                if len(plan.stages) > 1
                else "The samples should give each field's mean within {precision:g}% (95%), if photos differ by "
                "{variation:g}%. Errors of the model and the scale come on top.",
                precision=need.precision,
                variation=need.variation,
            )
        elif stage.counted_share < 0.97:
            add("Some ground at the edges is not photographed. Where they are clear, a smaller setback shows more.")
        base_m = setup.step_m if need.pattern == "cover" else setup.pair_m
        if not camera.rtk or base_m < WEAK_BASE * setup.distance_m:
            add(
                "This camera's photos measure the scale poorly or not at all. Measure the crop's height, and give it "
                "to fieldmap run as --canopy-height."
            )
        if setup.distance_m < DOWNWASH_M:
            add("This low, the rotors' wind can bend the crop or ripple the water. Check the first photos.")
    add(
        "Heights are above the take-off point and do not follow the ground. Take off level with the field's soil, "
        "within {reach} m of the first waypoint. The aircraft clears the crop by {metres:.1f} m: do not fly this plan "
        "where the ground rises by more than a third of that.",
        reach=TAKEOFF_WITHIN_M,
        metres=min(stage.setup.distance_m for stage in plan.stages),
    )
    add(
        "The plan knows of no trees, poles, wires or airspace rules. Cut obstacles out of the field's boundary, and "
        "check that the transit and return heights clear everything on the way."
    )
    if camera.rtk:
        add("Wait for an RTK fix before take-off.")
    add("Camera: straight down, shutter priority, automatic ISO, full-size JPEG, focused at the working height.")
    if wpml and wpml.zoom_mm:
        add("Check that the tele camera is chosen, at 7x, with no further digital zoom.")
    if wpml:
        add("Import each KMZ file in the missions folder into DJI Pilot 2.")
    else:
        add(
            "This aircraft does not fly DJI Pilot 2 missions. Import the CSV files in the missions folder into Litchi, "
            "with straight lines and custom headings, or enter these settings in your own flight app."
        )
    add("Before leaving the field, run fieldmap inspect on the card.")
    return lines
