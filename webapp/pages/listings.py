"""Ordered lists of photos that a URL describes, for a grid to scroll and the photo view to step through."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Self
from urllib.parse import quote_plus

from flask import request, url_for

from annotate.tag import Box
from indexer.records import MAX_LIMIT, Photo, Sort
from indexer.results import Hit, Results
from indexer.search import editing
from indexer.search.by_example.records import Mode
from indexer.search.query import parse
from indexer.search.stacks import opens_stacks
from indexer.search.tree import QueryError
from webapp.arguments import (
    parse_box,
    parse_id,
    parse_ids,
    parse_mode,
    parse_offset,
    parse_second,
    parse_sort,
)
from webapp.context import current_library, visible_photo
from webapp.pages.filters import month
from webapp.pages.rendering import wants_fragment
from webapp.security.gate import is_operator
from webapp.wording import stars

PAGE = 60
"""Photos added at a time. They fill a large screen."""
FEW_MONTHS, LEAST_A_MONTH = 6, 4
"""Photos that are spread more thinly stand under their years, or most rows would be nearly empty."""


def joined(numbers: tuple[float, ...] | None) -> str:
    return ",".join(str(round(number, 4)) for number in numbers or ())


@lru_cache(4096)
def _quoted(value: str) -> str:
    return quote_plus(value, safe=",:")


@dataclass(frozen=True)
class Window:
    """The part of a listing that one response shows."""

    results: Results
    start: int
    previous: Hit | None = None
    """The hit that a fragment follows on the page."""
    hint: str | None = None
    """How to mend a malformed query."""
    is_earlier: bool = False
    """A fragment that goes before the photos on the page."""

    @property
    def end(self) -> int:
        return self.start + len(self.results.hits)

    @property
    def has_more(self) -> bool:
        return bool(self.results.hits) and self.end < self.results.total + self.results.guesses


@dataclass(frozen=True)
class Listing(ABC):
    endpoint: ClassVar[str]

    @abstractmethod
    def fetch(self, offset: int, limit: int, facets: bool = False) -> Results: ...

    @abstractmethod
    def parameters(self) -> dict[str, str]:
        """What its URL says; an empty value is a default."""

    def heading(self, photo: Photo, results: Results) -> str | None:
        """What the photo stands under in the grid."""
        months = len(results.months)
        if photo.taken and months > FEW_MONTHS and results.total < LEAST_A_MONTH * months:
            return photo.taken[:4]
        return month(photo) if months else None

    @property
    def explained(self) -> bool:
        """Whether its hits have a reason to show."""
        return True

    @property
    def ticked(self) -> frozenset[int]:
        """The photos whose boxes are ticked to begin with."""
        return frozenset()

    @property
    def opens_stacks(self) -> bool:
        """Whether each file of a stack has a tile of its own."""
        try:
            return opens_stacks(parse(self.parameters().get("q", "")))
        except QueryError:
            return False

    def but(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def query_string(self, **extra: object) -> str:
        given = (self.parameters() | extra).items()
        return "&".join([f"{name}={_quoted(str(value))}" for name, value in given if value])

    def url(self, endpoint: str | None = None, **extra: object) -> str:
        return f"{url_for(endpoint or self.endpoint)}?{self.query_string(**extra)}".removesuffix("?")

    def window(self) -> Window:
        """A fragment holds the photos from `at` on, or with `earlier` those before. A page holds both."""
        try:
            return self._window(parse_offset(request.args.get("at")))
        except QueryError as error:
            return Window(Results(0, ()), 0, hint=str(error))

    def _window(self, at: int) -> Window:
        if wants_fragment() and "earlier" in request.args:
            return replace(self._between(max(at - PAGE, 0), at), is_earlier=True)
        if wants_fragment() and at:
            return self._between(at, at + PAGE)
        end = at + (2 * PAGE if at else PAGE)
        # From a round number, so that the rows break alike when the page is loaded a little further on.
        window = self._between(0 if end <= MAX_LIMIT else (at // PAGE - 1) * PAGE, end, facets=True)
        return self._between(0, PAGE, facets=True) if window.start and not window.results.hits else window

    def _between(self, start: int, end: int, facets: bool = False) -> Window:
        if not start:
            return Window(self.fetch(0, end, facets), 0)
        results = self.fetch(start - 1, end - start + 1, facets)
        return Window(replace(results, hits=results.hits[1:]), start, next(iter(results.hits), None))


@dataclass(frozen=True)
class KeywordSearch(Listing):
    endpoint = "search.results"

    query: str = ""
    sort: Sort = "relevance"

    @classmethod
    def requested(cls) -> Self:
        return cls(request.args.get("q", "").strip(), parse_sort(request.args.get("sort")))

    @property
    def is_only_stacks(self) -> bool:
        return bool(re.fullmatch(r"stack:\w+", self.query))

    def heading(self, photo: Photo, results: Results) -> str | None:
        return stars(photo.rating) if self.sort == "rating" else super().heading(photo, results)

    @property
    def explained(self) -> bool:
        return bool(self.query) and not self.is_only_stacks

    def fetch(self, offset: int, limit: int, facets: bool = False) -> Results:
        return current_library().search(
            self.query, limit=limit, offset=offset, sort=self.sort, facets=facets, guesses=True
        )

    def parameters(self) -> dict[str, str]:
        return {"q": self.query, "sort": "" if self.sort == "relevance" else self.sort}

    def narrowed(self, term: str) -> Self:
        return self.but(query=editing.narrowed(self.query, term))

    def narrowing(self) -> Callable[[str], str]:
        """From a term to the URL of `narrowed`, for the hundred entries of a page's menus."""
        start = f"{url_for(self.endpoint)}?q={_quoted(editing.before_a_term(self.query))}"
        end = "" if self.sort == "relevance" else f"&sort={self.sort}"
        return lambda term: start + _quoted(term) + end

    def without(self, term: str) -> Self | None:
        """None unless the query has been narrowed by this term."""
        wider = editing.without(self.query, term)
        return None if wider is None else self.but(query=wider)


@dataclass(frozen=True)
class ExampleSearch(Listing):
    endpoint = "examples.results"

    photo: int | None
    upload: str = ""
    mode: Mode = "auto"
    box: Box | None = None
    query: str = ""
    more: tuple[int, ...] = ()
    less: tuple[int, ...] = ()
    second: float | None = None
    """Of a video that is the example."""

    @classmethod
    def requested(cls) -> Self:
        given = request.args
        search = cls(
            None if given.get("upload") else parse_id(given.get("photo", "")),
            given.get("upload", ""),
            parse_mode(given.get("mode")),
            parse_box(given.get("box")),
            given.get("q", "").strip(),
            tuple(parse_ids(given.getlist("more"), "more")),
            tuple(parse_ids(given.getlist("less"), "less")),
            parse_second(given.get("second"), "second"),
        )
        for photo_id in search.photo, *search.more, *search.less:
            if photo_id is not None:
                visible_photo(photo_id)
        return search

    def example(self) -> bytes | int:
        return current_library().uploads.read(self.upload) if self.photo is None else self.photo

    def fetch(self, offset: int, limit: int, facets: bool = False) -> Results:
        return current_library().examples.similar(
            self.example(),
            mode=self.mode,
            box=self.box,
            at=self.second,
            query=self.query,
            more=self.more,
            less=self.less,
            limit=limit,
            offset=offset,
        )

    def parameters(self) -> dict[str, str]:
        return {
            "photo": str(self.photo or ""),
            "upload": self.upload,
            "mode": "" if self.mode == "auto" else self.mode,
            "box": joined(self.box),
            "q": self.query,
            "more": joined(self.more),
            "less": joined(self.less),
            "second": "" if self.second is None else str(self.second),
        }

    def judged(self, photo_id: int, liked: bool | None) -> Self:
        """With more (True) or less (False) like this photo, or neither."""
        more, less = (tuple(each for each in ids if each != photo_id) for ids in (self.more, self.less))
        added = (photo_id,)
        return self.but(more=more + added if liked else more, less=less + added if liked is False else less)


@dataclass(frozen=True)
class HiddenPhotos(Listing):
    endpoint = "corrections.hidden_photos"

    @property
    def explained(self) -> bool:
        return False

    def fetch(self, offset: int, limit: int, facets: bool = False) -> Results:
        photos = current_library().photos
        ids = photos.hidden_ids()
        return Results(
            len(ids), tuple(Hit(photo, 0, "") for photo in photos.many(ids[offset : offset + limit]))
        )

    def parameters(self) -> dict[str, str]:
        return {"hidden": "yes"}


def requested_listing() -> Listing:
    if "photo" in request.args or "upload" in request.args:
        return ExampleSearch.requested()
    if "hidden" in request.args and is_operator():
        return HiddenPhotos()
    return KeywordSearch.requested()
