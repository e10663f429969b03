"""A folder of drone photos: read, weeded and placed on the ground."""

import datetime
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from fieldmap.core.arrays import Points
from fieldmap.core.errors import FieldmapError, UnusableImage
from fieldmap.core.parallel import Progress, silent
from fieldmap.imagery import weeding
from fieldmap.imagery.aids import Aids
from fieldmap.imagery.card import reading_card
from fieldmap.imagery.decode import BROKEN, digest_of, find_images, folder_of
from fieldmap.imagery.frame import Frame
from fieldmap.imagery.listing import OUTSIDE, Listing, Placement
from fieldmap.imagery.patch import Needs, Source
from fieldmap.imagery.photo import Photo, interpret
from fieldmap.imagery.placed import PlacedPhoto
from fieldmap.imagery.positions import read_positions
from fieldmap.imagery.scale import height
from fieldmap.imagery.scale.pairs import choose_pairs, solve_pairs
from fieldmap.imagery.scale.parallax import Station
from fieldmap.imagery.scale.pooling import surface_distances, yaw_corrections
from fieldmap.imagery.tags import read_tags
from fieldmap.imagery.view import View

MOST_TILT_DEG = 20
LOWEST_M = 1.0
MOST_PHOTOS = 200_000
FARTHEST_M = 100_000
"""From the middle of the flight. Further out, its plane no longer fits the Earth."""


@dataclass(frozen=True)
class PhotoFlight:
    path: Path
    photos: list[Photo]
    """In the order taken."""
    unread: dict[Path, Listing]
    terrain: Path | None = None

    @classmethod
    def open(cls, path: Path, aids: Aids, progress: Progress = silent) -> "PhotoFlight":
        files = find_images(path)
        if len(files) > MOST_PHOTOS:
            raise FieldmapError(f"{path} holds over {MOST_PHOTOS:,} photos. Give the folder of one flight.")
        known = read_positions(files, folder_of(path), aids.positions)
        photos, unread = [], {}
        for done, file in enumerate(files, 1):
            try:
                with reading_card(file):
                    tags = read_tags(file)
                    photos.append(interpret(file, _digest(file), tags, known.get(file)))
            except UnusableImage as error:
                unread[file] = Listing(file, reason=str(error))
            progress("Reading tags", done, len(files))
        reasons = weeding.other_surveys(photos, aids.date, aids.fields) | weeding.copies(photos)
        unread |= {file: Listing(file, reason=reason) for file, reason in reasons.items()}
        photos = [photo for photo in photos if photo.path not in reasons]
        photos.sort(key=lambda photo: (photo.taken or datetime.datetime.min, photo.path))
        return cls(path, photos, unread, aids.terrain)

    @property
    def lonlat(self) -> Points:
        return np.array([[photo.lon, photo.lat] for photo in self.photos]).reshape(-1, 2)

    @property
    def frame(self) -> Frame:
        return Frame.around(self.lonlat) if self.photos else Frame(0, 0)

    @property
    def date(self) -> datetime.date | None:
        days = Counter(photo.taken.date() for photo in self.photos if photo.taken)
        return days.most_common(1)[0][0] if days else None

    def place(
        self,
        needs: Needs,
        canopy_m: float | None = None,
        area: shapely.Geometry | None = None,
        progress: Progress = silent,
        most_pairs: int | None = None,
    ) -> Placement:
        """Work out each photo's scale and yaw. `most_pairs` trades their precision for time."""
        canopy = height.Canopy(needs.surface_m, needs.surface_sd_m, given=False)
        if canopy_m is not None:
            canopy = height.Canopy(canopy_m, height.GIVEN_CANOPY_SD_M, given=True)
        listings = {path: replace(listing) for path, listing in self.unread.items()}
        listings |= {p.path: Listing(p.path, p.digest, p.taken, p.camera, p.rtk, (p.lon, p.lat)) for p in self.photos}
        stations, tagged = self._stations(canopy, area, listings)

        chosen = choose_pairs(stations) if stations else []
        if most_pairs and len(chosen) > most_pairs:
            chosen = [chosen[index] for index in np.linspace(0, len(chosen) - 1, most_pairs).astype(int)]
        pairs = solve_pairs(stations, chosen, canopy.height_m, progress)
        corrections = yaw_corrections(stations, pairs)
        distances = surface_distances(stations, pairs, corrections)

        sources: list[Source] = []
        for index, station in enumerate(stations):
            photo, listing = station.photo, listings[station.photo.path]
            measured = height.from_parallax(*distances[index], photo, canopy) if index in distances else None
            listing.yaw_correction_deg = corrections.get(index)
            try:
                sources.append(_place(station, height.best(tagged[index], measured, photo), needs, listing))
            except UnusableImage as error:
                listing.reason = str(error)
        return Placement(sources, dict(sorted(listings.items())))

    def _stations(
        self, canopy: height.Canopy, area: shapely.Geometry | None, listings: dict[Path, Listing]
    ) -> tuple[list[Station], list[height.Height | None]]:
        """The photos worth matching, in the flight's frame, and their heights by the tags."""
        frame, lonlat = self.frame, self.lonlat
        soil = height.soil_levels(self.terrain, self.photos) if self.terrain and self.photos else [None] * len(lonlat)
        columns = (frame.xy(lonlat), frame.north_deg(lonlat), soil, *height.sorties(self.photos))
        shapely.prepare(area)
        stations, heights = [], []
        for photo, place, north_deg, soil_m, sortie, level_m in zip(self.photos, *columns, strict=True):
            listing, tilt_deg = listings[photo.path], photo.attitude.tilt_deg
            tagged = height.from_tags(photo, canopy, soil_m)
            guess_m = tagged.distance_m if tagged and tagged.distance_m > LOWEST_M else None
            if not np.hypot(*place) < FARTHEST_M:
                listing.reason = "It was taken over 100 km from the rest. Run it as another flight."
            elif tilt_deg > MOST_TILT_DEG:
                listing.reason = f"It is oblique, {tilt_deg:.0f}° from straight down. Set the gimbal to -90°."
            elif area is not None and not shapely.dwithin(area, shapely.Point(place), 50 + 2 * (guess_m or 100)):
                listing.reason = OUTSIDE
            else:
                turned = replace(photo, attitude=replace(photo.attitude, yaw=photo.attitude.yaw + north_deg))
                stations.append(Station(turned, place, level_m, sortie, guess_m))
                heights.append(tagged)
        return stations, heights


def _digest(file: Path) -> str:
    try:
        return digest_of(file)
    except OSError as error:  # a worn card fails on single files
        raise UnusableImage(BROKEN) from error


def _place(station: Station, found: height.Height | None, needs: Needs, listing: Listing) -> PlacedPhoto:
    if found is None:
        raise UnusableImage("Its height above the crop is unknown. Fly with overlap, or give --terrain.")
    if found.distance_m < LOWEST_M:
        raise UnusableImage(
            "It was shot on the ground, or under 1 m above the crop. If the field lies below the take-off point, "
            "fly with overlap or give --terrain."
        )
    photo = station.photo
    attitude = replace(photo.attitude, yaw=float(photo.attitude.yaw + (listing.yaw_correction_deg or 0)))
    view = View(photo.lens, attitude, float(station.place[0]), float(station.place[1]), found.distance_m)
    listing.footprint, listing.gsd_mm, listing.height_m = view.footprint(), view.gsd_mm, found.distance_m
    listing.height_source, listing.scale_sd_pct = found.source, 100 * found.scale_sd(photo)
    if view.gsd_mm > needs.coarsest_gsd_mm:
        highest_m = found.distance_m * needs.coarsest_gsd_mm / view.gsd_mm
        raise UnusableImage(
            f"At {view.gsd_mm:.1f} mm/px it is too coarse to count; the limit is {needs.coarsest_gsd_mm:g} mm/px. "
            f"With this camera and photo size, fly no higher than {np.floor(highest_m * 10) / 10:g} m above the crop."
        )
    return PlacedPhoto(photo.path, photo.digest, view, found.scale_sd(photo))
