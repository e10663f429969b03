"""`python -m fieldmap.simulate FOLDER` draws the sample flights again, into its flights/ and sample_fields/."""

from pathlib import Path

import typer

from fieldmap.simulate.maize import sample as maize
from fieldmap.simulate.rice import sample as rice
from fieldmap.simulate.wheat import sample as wheat


def write_samples(folder: Path) -> None:
    for crop in (wheat, rice, maize):
        crop.write_sample(folder / "flights", folder / "sample_fields")


if __name__ == "__main__":
    typer.run(write_samples)
