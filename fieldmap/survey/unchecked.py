"""What a field's figures would be without the user's checks and measurements, to show what those have changed."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from fieldmap.crops import get_crop
from fieldmap.store.fields import stored_field
from fieldmap.store.opening import reading
from fieldmap.store.tables import FLIGHT_FIELDS
from fieldmap.survey.load import load_survey


def unchecked_summary(path: Path, flight: str, field_id: int) -> dict[str, Any]:
    """The crop's columns of `field_summary`, from the model alone. Nothing is written."""
    with reading(path) as store:
        (entry,) = store.records(FLIGHT_FIELDS.name, flight=flight, field_id=field_id)
        survey = replace(load_survey(store, entry, stored_field(store, field_id)), corrections={}, measurements=())
        return get_crop(entry["crop"]).derive(survey).summary if survey.sightings else {}
