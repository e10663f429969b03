"""Reading the text files and archives that users bring, within limits."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fieldmap.core.errors import FieldmapError

LIKELY_ENCODINGS = ("utf_8", "gb18030", "cp1252", "utf_16")
MOST_ARCHIVE_MEMBERS = 10_000


def check_file(path: Path, most_mb: float) -> None:
    if not path.is_file():
        raise FieldmapError(f"{path} {'is not a file' if path.exists() else 'does not exist'}. Check the path.")
    size_mb = path.stat().st_size / 1e6
    if size_mb > most_mb:
        raise FieldmapError(f"{path} is {size_mb:.0f} MB, over the limit of {most_mb:g} MB. Keep only what is needed.")
    if not size_mb:
        raise FieldmapError(f"{path} is empty. Save or copy it again.")


def decode(data: bytes, source: object, encodings: Sequence[str] = LIKELY_ENCODINGS) -> str:
    import charset_normalizer

    # The library's usual threshold takes a table's digits and symbols for noise. Valid UTF-8 is no accident.
    matches = charset_normalizer.from_bytes(data, cp_isolation=list(encodings), threshold=10)
    match = next((match for match in matches if match.encoding == "utf_8"), matches.best())
    if match is None or "\0" in str(match):
        raise FieldmapError(f"{source} is not text in UTF-8, UTF-16, GBK or Windows-1252. Save it as UTF-8.")
    return str(match).lstrip("\ufeff")


def read_text(path: Path, most_mb: float) -> str:
    check_file(path, most_mb)
    return decode(path.read_bytes(), path)


@contextmanager
def open_archive(path: Path, most_unpacked_mb: float) -> Iterator[zipfile.ZipFile]:
    """A zip file that is safe to unpack: `zipfile` never yields more than a member's declared size."""
    data = io.BytesIO(path.read_bytes())  # In memory, a wrong offset is told from a failing disk.
    try:
        with zipfile.ZipFile(data) as archive:
            members = archive.infolist()
            if len(members) > MOST_ARCHIVE_MEMBERS or sum(m.file_size for m in members) > most_unpacked_mb * 1e6:
                raise FieldmapError(
                    f"{path} unpacks to more than the limit of {most_unpacked_mb:g} MB or "
                    f"{MOST_ARCHIVE_MEMBERS:,} files. Keep only what is needed."
                )
            if any(member.flag_bits & 1 for member in members):
                raise FieldmapError(f"{path} has a password. Save it without one.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError) as error:
        raise FieldmapError(f"{path} is damaged, or is not what its name says. Save or copy it again.") from error
