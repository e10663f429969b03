"""What one dashboard serves, and to whom."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import psutil

from fieldmap.core.errors import FieldmapError

STATIC = Path(__file__).parent / "static"
PASSWORD_VARIABLE = "FIELDMAP_PASSWORD"
SHORTEST_PASSWORD = 8


@dataclass(frozen=True)
class Site:
    store: Path
    folders: tuple[Path, ...]
    """The data folders."""
    password: str | None = field(default=None, repr=False)

    @classmethod
    def of(cls, store: Path, data: Sequence[Path] = (), password: str | None = None) -> "Site":
        """The data folder is by default the store's own, and the password by default the environment's."""
        if store.suffix.lower() != ".gpkg" or store.is_dir():
            raise FieldmapError(f"{store} is not the name of a GeoPackage. Give a file that ends in .gpkg.")
        folders = tuple(dict.fromkeys(folder.resolve() for folder in data or [store.parent]))
        for folder in folders:
            if not folder.is_dir():
                raise FieldmapError(f"{folder} is not a folder. Check the path.")
        password = password or os.environ.get(PASSWORD_VARIABLE) or None
        if password and len(password) < SHORTEST_PASSWORD:
            raise FieldmapError(f"The password is too short. Give one of at least {SHORTEST_PASSWORD} characters.")
        return cls(store.resolve(), folders, password)

    @classmethod
    def from_arguments(cls, arguments: Sequence[str]) -> "Site":
        """For `streamlit run streamlit_app.py -- [FARM.gpkg [DATA_FOLDER...]]`."""
        paths = [Path(argument) for argument in arguments]
        usual = Path("farm.gpkg"), Path("demo.gpkg")
        return cls.of(paths[0] if paths else next((path for path in usual if path.exists()), usual[0]), paths[1:])

    def with_cards(self) -> "Site":
        """With the cards that are plugged in now as data folders, unless other computers can reach the dashboard."""
        return self if self.password else replace(self, folders=tuple(dict.fromkeys([*cards(), *self.folders])))

    def holds(self, path: Path) -> bool:
        """Whether the path, once its links are followed, lies in a data folder. The browser can choose no other."""
        return any(path.resolve().is_relative_to(folder) for folder in self.folders)

    def contents(self, path: Path) -> tuple[list[Path], int]:
        """The folders and TIFFs that can be opened from here, and how many other photos lie directly in it."""
        try:
            listed = sorted(entry for entry in path.iterdir() if not entry.name.startswith((".", "$")))
            inner = [entry for entry in listed if entry.suffix.lower() in (".tif", ".tiff") or entry.is_dir()]
        except OSError:  # a GeoTIFF, or a folder that is not this user's to open
            return [], 0
        photos = sum(entry.suffix.lower() in (".jpg", ".jpeg") for entry in listed)
        return [entry for entry in inner if self.holds(entry)], photos


def cards() -> list[Path]:
    """The DCIM folder of each drive that has one, as every camera's card does."""
    found = []
    for drive in psutil.disk_partitions():
        with contextlib.suppress(OSError):  # a reader with no card in it
            if (folder := Path(drive.mountpoint, "DCIM")).is_dir():
                found.append(folder.resolve())
    return found
