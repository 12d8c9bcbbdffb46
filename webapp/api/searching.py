"""Search by keyword and by example."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from annotate.errors import SightwordsError
from indexer.results import Completion, Facet
from indexer.search.by_example.records import Correspondences
from indexer.search.fields import FACETS
from webapp import documents
from webapp.api import parameters
from webapp.api.parameters import Limit, Offset, Order, PhotoId, Query, Region
from webapp.api.routes import Routes
from webapp.arguments import DEFAULT_LIMIT
from webapp.context import current_library

routes = Routes("Search")

Image = Annotated[bytes | None, parameters.file("The example, as a file. It is not kept.")]
ExamplePhoto = Annotated[int | None, parameters.photo_id("The example, as the id of a library photo.")]


@dataclass(frozen=True)
class CompletionsDocument:
    completions: list[Completion]


@dataclass(frozen=True)
class FacetValuesDocument:
    total: int
    values: list[Facet]


@dataclass(frozen=True)
class TagsDocument:
    total: int
    tags: list[Facet]


@routes.add("GET", "/search", "viewer")
def search(
    q: Query = "",
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
    sort: Order = "relevance",
    facets: Annotated[
        bool, parameters.flag("Count all matches by tag, year, person, place and so on.")
    ] = False,
    guesses: Annotated[bool, parameters.flag("After the hits, run on with less likely photos.")] = False,
) -> documents.ResultsDocument:
    """Search by keyword."""
    return documents.results(
        current_library().search(q, limit=limit, offset=offset, sort=sort, facets=facets, guesses=guesses)
    )


@routes.add("GET", "/complete", "viewer")
def complete(q: Annotated[str, parameters.text("What has been typed so far.")] = "") -> CompletionsDocument:
    """Complete a query's last word with tags and fields."""
    return CompletionsDocument(current_library().searcher.complete(q))


@routes.add("GET", "/facets", "viewer")
def list_facet(
    kind: Annotated[str, parameters.choice("The kind of facet.", tuple(FACETS))],
    q: Query = "",
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> FacetValuesDocument:
    """List every value of one facet among a query's matches."""
    values = current_library().searcher.facet(kind, q)
    return FacetValuesDocument(len(values), values[offset : offset + limit])


@routes.add("GET", "/tags", "viewer")
def list_tags(limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> TagsDocument:
    """List the library's tags, commonest first."""
    tags = current_library().searcher.tag_counts()
    return TagsDocument(len(tags), tags[offset : offset + limit])


@routes.add("POST", "/similar", "viewer")
def similar(
    image: Image = None,
    photo: ExamplePhoto = None,
    mode: parameters.Mode = "auto",
    box: Region = None,
    at: parameters.Second = None,
    q: Query = "",
    more: Annotated[Sequence[int], parameters.photo_ids("Photos to find more like.")] = (),
    less: Annotated[Sequence[int], parameters.photo_ids("Photos to find fewer like.")] = (),
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> documents.ResultsDocument:
    """Search by example.

    Give either `image` or `photo`. `q` narrows the search to what that query matches.
    """
    found = current_library().examples.similar(
        _example(image, photo),
        mode=mode,
        box=box,
        at=at,
        query=q,
        more=more,
        less=less,
        limit=limit,
        offset=offset,
    )
    return documents.results(found)


@routes.add("POST", "/photos/<int:id>/match", "viewer")
def match(
    id: PhotoId,
    image: Image = None,
    photo: ExamplePhoto = None,
    box: Region = None,
    at: parameters.Second = None,
) -> Correspondences:
    """Find the points that an example and a photo have in common."""
    return current_library().examples.correspondences(_example(image, photo), id, box, at)


@routes.add("GET", "/duplicates", "operator")
def duplicates(limit: Limit = DEFAULT_LIMIT, offset: Offset = 0) -> documents.DuplicatesDocument:
    """List groups of exact, resized and re-saved copies."""
    return documents.duplicates(current_library().duplicates(), slice(offset, offset + limit))


def _example(image: bytes | None, photo: int | None) -> bytes | int:
    given = [example for example in (image, photo) if example is not None]
    if len(given) != 1:
        raise SightwordsError("Give one example: a file in `image`, or a photo's id in `photo`.")
    return given[0]
