"""Tiles and scripts, served from the dashboard's own port."""

from collections.abc import Callable

import cv2
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from fieldmap.core import leaflet
from fieldmap.core.arrays import Pixels
from fieldmap.core.errors import FieldmapError
from fieldmap.dashboard.farm import Farm, open_farm, themes_of
from fieldmap.dashboard.site import STATIC, Site
from fieldmap.dashboard.tiles.backdrop import draw_backdrop
from fieldmap.dashboard.tiles.layers import draw_layer
from fieldmap.dashboard.tiles.mosaic import draw_mosaic
from fieldmap.dashboard.tiles.tile import DEEPEST_ZOOM, Tile

Painter = Callable[[Farm, Tile, dict[str, str]], Pixels]


def routes(site: Site) -> list[BaseRoute]:
    def tiles(name: str, paint: Painter) -> Route:
        def respond(request: Request) -> Response:
            tile = Tile(**request.path_params)
            if tile.zoom > DEEPEST_ZOOM or max(tile.x, tile.y) >= 2**tile.zoom:
                raise HTTPException(404)
            try:
                image = paint(open_farm(site.store), tile, dict(request.query_params))
            except (LookupError, ValueError) as error:
                raise HTTPException(404) from error
            except FieldmapError as error:
                raise HTTPException(503) from error
            png = cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGBA2BGRA))[1].tobytes()
            # Each address holds the store's version, so a tile never goes stale.
            return Response(png, media_type="image/png", headers={"Cache-Control": "private, max-age=3600"})

        return Route(f"/fieldmap/tiles/{name}/{{zoom:int}}/{{x:int}}/{{y:int}}.png", respond)

    return [
        tiles("layer", _layer),
        tiles("photos", _photos),
        tiles("backdrop", lambda farm, tile, asked: draw_backdrop(asked["key"], tile)),
        Mount("/fieldmap/leaflet", StaticFiles(directory=leaflet.FOLDER)),
        Mount("/fieldmap/static", StaticFiles(directory=STATIC)),
    ]


def _layer(farm: Farm, tile: Tile, asked: dict[str, str]) -> Pixels:
    results = farm.chosen(asked)
    return draw_layer(farm, results, *themes_of(results[0]["crop"])[asked["column"]], tile) if results else tile.blank()


def _photos(farm: Farm, tile: Tile, asked: dict[str, str]) -> Pixels:
    return draw_mosaic(farm, {row["flight"] for row in farm.chosen(asked)}, tile)
