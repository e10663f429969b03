"""The files of a labelled set, and which photo a label file means."""

import os
import re
from collections import defaultdict
from pathlib import Path, PurePosixPath

from fieldmap.core.errors import FieldmapError
from fieldmap.imagery.decode import SUFFIXES, UNREAD_SUFFIXES
from fieldmap.training.labels.splits import split_of_file, split_of_folders

MOST_FILES = 200_000
LABEL_FOLDERS, PHOTO_FOLDERS = {"annotations", "labels"}, {"images", "jpegimages"}


class Folder:
    """Label files name photos by paths from other machines, or with no suffix, so photos are looked up by name."""

    def __init__(self, given: Path) -> None:
        if not given.exists():
            raise FieldmapError(f"{given} does not exist. Check the path.")
        if given.suffix.lower() in (".zip", ".tar", ".gz", ".7z", ".rar") and given.is_file():
            raise FieldmapError(f"{given} is an archive. Unpack it, and give the folder.")
        self.given = Path(os.path.normpath(given.absolute()))
        self.root = self.given if self.given.is_dir() else self.given.parent
        files = _files_under(self.root)
        if self.root.name.lower() in LABEL_FOLDERS and not any(map(_is_photo, files)):
            self.root = self.root.parent
            files = _files_under(self.root)
        self.photos = [file for file in files if _is_photo(file)]
        self._others = [file for file in files if not _is_photo(file)]
        self._by_name = defaultdict(list)
        for photo in self.photos:
            for name in (photo.name, photo.stem):
                self._by_name[name.casefold()].append(photo)
        self.absent: dict[str, Path] = {}
        """The names that no photo has, each with the file that gives it."""

    def files(self, *suffixes: str) -> list[Path]:
        return [file for file in self._others if file.suffix.lower() in suffixes]

    def label_files(self, *suffixes: str) -> list[Path]:
        """If one file was given, the others only describe it. A YOLO set's YAML file stands for the whole set."""
        whole = self.given.suffix.lower() in (".yaml", ".yml")
        return [file for file in self.files(*suffixes) if whole or file.is_relative_to(self.given)]

    def folders_of(self, file: Path) -> tuple[str, ...]:
        return file.parent.relative_to(self.root).parts

    def split_of(self, table: Path) -> str:
        """The split that a file of many photos' labels has by its name or its place."""
        return split_of_file(table.name) or split_of_folders(self.folders_of(table))

    def photo(self, written: str, source: Path) -> Path | None:
        """Like `find`, but a name that no photo has is noted in `absent`."""
        if not (found := self.find(written, source)):
            self.absent.setdefault(written, source)
        return found

    def find(self, written: str, source: Path) -> Path | None:
        """Of the photos with that name, the one whose folders are most like those written and those of `source`."""
        path = PurePosixPath(written.strip().replace("\\", "/").casefold())
        # Photos are often converted after they were labelled.
        named = self._by_name.get(path.name) or (self._by_name.get(path.stem, []) if _is_photo(path) else [])
        if len(named) < 2:
            return named[0] if named else None
        wanted, split = {*path.parent.parts, *map(str.casefold, self.folders_of(source))}, self.split_of(source)

        def likeness(photo: Path) -> tuple[int, ...]:
            folders = [*map(str.casefold, self.folders_of(photo))]
            shared, same_split = len(wanted.intersection(folders)), split_of_folders(folders) == split
            return shared, same_split, photo.parent == source.parent, bool(PHOTO_FOLDERS & {*folders}), -len(folders)

        best, second, *_ = sorted(named, key=likeness, reverse=True)
        if likeness(best) == likeness(second):
            raise FieldmapError(f"{source} could mean {best} or {second}. Rename or remove one of them.")
        return best


def _is_photo(file: Path | PurePosixPath) -> bool:
    return file.suffix.lower() in SUFFIXES | UNREAD_SUFFIXES


def _files_under(root: Path) -> list[Path]:
    """Without hidden files, Excel's locks, and the folders of models, whose files are no labels."""
    files: list[Path] = []
    walked: set[Path] = set()
    for folder, inner, names in os.walk(root, followlinks=True):
        place = Path(folder).resolve()
        if place in walked or (walked and "card.json" in names):
            inner.clear()
            continue
        walked.add(place)
        inner[:] = sorted(name for name in inner if not re.match(r"[.$]|__MACOSX", name))
        files += [Path(folder, name) for name in sorted(names) if not name.startswith((".", "~$"))]
        if len(files) > MOST_FILES:
            raise FieldmapError(f"{root} holds over {MOST_FILES:,} files. Give the folder of one labelled set.")
    return files
