"""A folder of geotagged photos of a sampling frame, from a phone or a drone, as imagery for a run."""

import contextlib
import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from fieldmap.core.arrays import Points
from fieldmap.core.errors import UnusableImage
from fieldmap.core.parallel import Progress, in_order, silent
from fieldmap.crops.wheat.frames.find import measure_frame
from fieldmap.imagery import weeding
from fieldmap.imagery.aids import Aids
from fieldmap.imagery.card import reading_card
from fieldmap.imagery.decode import decode_upright, digest_of, find_images, folder_of
from fieldmap.imagery.frame import Frame
from fieldmap.imagery.framed import FramedPhoto
from fieldmap.imagery.listing import OUTSIDE, Listing, Placement
from fieldmap.imagery.patch import Needs, Source
from fieldmap.imagery.photo import Photo, interpret, location, time_taken
from fieldmap.imagery.positions import read_positions
from fieldmap.imagery.positions.position import Position
from fieldmap.imagery.quad import Quad
from fieldmap.imagery.tags import read_tags
from fieldmap.imagery.view import View
from fieldmap.models.model import find_model
from fieldmap.survey.frame_places import Places

WORTH_A_LOOK_M = 100
"""From a field, for the camera. A drone's frame is not right below it."""


@dataclass(frozen=True)
class Shot:
    path: Path
    digest: str
    camera: str
    taken: datetime.datetime | None
    lon: float
    lat: float
    aimed: Photo | None
    """If the tags say which way the camera pointed."""


@dataclass(frozen=True)
class FramePhotos:
    path: Path
    side_m: float
    shots: list[Shot]
    unread: dict[Path, str]

    @classmethod
    def open(cls, path: Path, side_m: float, aids: Aids) -> "FramePhotos":
        path = path.resolve()
        files = find_images(path)
        known = read_positions(files, folder_of(path), aids.positions)
        shots: dict[str, Shot] = {}
        unread = {}
        for file in sorted(files, key=lambda file: len(str(file))):  # a copy's name is the longer
            try:
                with reading_card(file):
                    shot = _read(file, known.get(file))
            except UnusableImage as error:
                unread[file] = str(error)
                continue
            if (original := shots.setdefault(shot.digest, shot)) is not shot:
                unread[file] = f"It is a duplicate of {original.path.name}."
        unread |= weeding.other_surveys(list(shots.values()), aids.date, aids.fields)
        return cls(path, side_m, [shot for shot in shots.values() if shot.path not in unread], unread)

    @property
    def lonlat(self) -> Points:
        return np.reshape([[shot.lon, shot.lat] for shot in self.shots], (-1, 2))

    @property
    def frame(self) -> Frame:
        return Frame.around(self.lonlat) if self.shots else Frame(0, 0)

    @property
    def date(self) -> datetime.date | None:
        days = Counter(shot.taken.date() for shot in self.shots if shot.taken)
        return max(days, key=days.__getitem__, default=None)

    def place(
        self,
        needs: Needs,
        canopy_m: float | None = None,
        area: shapely.Geometry | None = None,
        progress: Progress = silent,
        most_pairs: int | None = None,
    ) -> Placement:
        """Find each photo's frame, and lay it in the nearest part of the area. The frame makes heights needless."""
        listings = {path: Listing(path, reason=reason) for path, reason in self.unread.items()}
        model, frame = find_model("frames"), self.frame

        def look(shot: Shot) -> FramedPhoto | str:
            camera = frame.xy(np.array([shot.lon, shot.lat]))[0]
            if area is not None and not area.distance(shapely.Point(camera)) < WORTH_A_LOOK_M:
                return OUTSIDE
            try:
                with reading_card(shot.path):
                    image = decode_upright(shot.path)
                found = measure_frame(image, self.side_m, model, needs.coarsest_gsd_mm)
            except UnusableImage as error:
                return str(error)
            east, north = (camera + _from_camera(shot.aimed, image.shape, found.quad, self.side_m)).tolist()
            corners = found.quad.corners.round(2).tolist()
            return FramedPhoto(shot.path, shot.digest, corners, self.side_m, found.scale_sd, east, north)

        places = Places(area, self.side_m)
        sources: list[Source] = []
        for shot, found in zip(self.shots, in_order(look, self.shots, "Finding frames", progress), strict=True):
            rtk = shot.aimed.rtk if shot.aimed else None
            listing = Listing(shot.path, shot.digest, shot.taken, shot.camera, rtk, (shot.lon, shot.lat))
            listings[shot.path] = listing
            if isinstance(found, str):
                listing.reason = found
                continue
            listing.gsd_mm, listing.height_source, listing.scale_sd_pct = found.gsd_mm, "frame", 100 * found.scale_sd
            try:
                east, north = places.take(found.centre, surveyed=rtk == "fixed").tolist()
            except UnusableImage as error:
                listing.reason = str(error)
                continue
            sources.append(replace(found, east=east, north=north))
            listing.footprint = sources[-1].countable()
        return Placement(sources, dict(sorted(listings.items())))


def _read(file: Path, position: Position | None) -> Shot:
    tags, digest, aimed = read_tags(file), digest_of(file), None
    lon, lat = (position.lon, position.lat) if position else location(tags)
    with contextlib.suppress(UnusableImage):  # a cropped photo, or one with no focal length, still has its frame
        photo = interpret(file, digest, tags, position)
        aimed = photo if photo.yaw_trusted else None
    return Shot(file, digest, tags.text("model"), time_taken(tags), lon, lat, aimed)


def _from_camera(aimed: Photo | None, shape: Sequence[int], quad: Quad, side_m: float) -> Points:
    """East and north from the camera to the frame's middle. A phone is taken to be right above it."""
    if aimed is None or (aimed.lens.height, aimed.lens.width) != tuple(shape[:2]):
        return np.zeros(2)
    one_metre_down = View(aimed.lens, aimed.attitude, 0, 0, 1).to_ground(quad.corners)
    return one_metre_down.mean(axis=0) * side_m / shapely.Polygon(one_metre_down).area ** 0.5
