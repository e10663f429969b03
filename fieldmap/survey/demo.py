"""The sample farm: simulated flights that come with fieldmap."""

from pathlib import Path

from fieldmap import crops
from fieldmap.core.errors import FieldmapError
from fieldmap.core.parallel import Progress, silent
from fieldmap.fields.boundaries import read_fields
from fieldmap.store import opening
from fieldmap.store.fields import stored_fields
from fieldmap.store.tables import FLIGHT_FIELDS
from fieldmap.survey.run import Result, run


def samples_folder() -> Path:
    """Holds `flights` and `sample_fields`: the package itself once installed, or else the repository."""
    package = Path(__file__).parents[1]
    return package if (package / "flights").is_dir() else package.parent


def demo(out: str | Path, progress: Progress = silent) -> list[Result]:
    """Analyse each sample flight that the GeoPackage `out` does not hold yet, and return those results.

    Raises `FieldmapError`, and changes nothing, rather than add samples to a store of other fields.
    """
    out, folder = Path(out), samples_folder()
    samples = {crop: folder / "sample_fields" / f"{crop}.geojson" for crop in crops.NAMES}
    samples = {crop: file for crop, file in samples.items() if file.is_file() and (folder / "flights" / crop).is_dir()}
    if not samples:
        raise FieldmapError(f"The sample flights are missing from {folder}. Install fieldmap again.")
    names = {crop: {field.name for field in read_fields(file)} for crop, file in samples.items()}
    held: set[str] = set()
    flown: set[str] = set()
    if opening.exists(out):
        with opening.reading(out) as store:
            fields = {stored.id: stored.field.name for stored in stored_fields(store)}
            held = set(fields.values())
            flown = {fields.get(field_id, "") for field_id in store.rows(FLIGHT_FIELDS.name, ["field_id"])["field_id"]}
    missing = [crop for crop in samples if not names[crop] & flown]
    if missing and held.difference(*names.values()):
        raise FieldmapError(f"{out} holds fields of your own, so the samples are not added. Give --out a new file.")
    return [run(folder / "flights" / crop, out, fields=samples[crop], progress=progress) for crop in missing]
