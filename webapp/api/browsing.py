"""The library by place and by occasion."""

from dataclasses import dataclass
from typing import Annotated

from indexer.search.areas import WORLD, Area
from indexer.search.map_view import MOST_ZOOM, Cluster, Town, towns
from indexer.search.occasions import Occasion
from webapp.api import parameters
from webapp.api.parameters import Limit, Offset, Query
from webapp.api.routes import Routes
from webapp.arguments import DEFAULT_LIMIT
from webapp.context import current_library

routes = Routes("Browsing")


@dataclass(frozen=True)
class MapDocument:
    clusters: list[Cluster]
    towns: list[Town]


@dataclass(frozen=True)
class TripsDocument:
    total: int
    trips: list[Occasion]


@routes.add("GET", "/map", "viewer")
def get_map(
    q: Query = "",
    area: Annotated[Area | None, parameters.area("`S,W,N,E`: the edges of the view, in degrees.")] = None,
    zoom: Annotated[int, parameters.integer("As in the addresses of map tiles.", MOST_ZOOM)] = 2,
) -> MapDocument:
    """Cluster the hits of a query for a map, and name the largest towns there."""
    area = area or WORLD
    return MapDocument(current_library().searcher.positions(q, area).clusters(zoom), towns(area, zoom))


@routes.add("GET", "/trips", "viewer")
def list_trips(limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> TripsDocument:
    """List the runs of days spent away from the usual places, the latest first."""
    return TripsDocument(*current_library().occasions.trips(limit, offset))
