"""A lesson in progress. It lives in the URL until it is saved, so Back takes an answer back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import urlencode

from flask import request, url_for

from indexer.catalog.corrections import clean_name
from webapp.arguments import parse_id, parse_ids
from webapp.context import current_library
from webapp.pages.listings import KeywordSearch, joined

ANSWER_PREFIX = "answer-"


@dataclass(frozen=True)
class Draft:
    name: str
    yes: tuple[int, ...] = ()
    no: tuple[int, ...] = ()
    regions: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    """The marked regions of photos in `yes`."""

    @classmethod
    def known(cls, name: str) -> Self:
        """With all that people have said of this tag so far."""
        verdicts = current_library().corrections.about(clean_name(name))
        return cls(
            clean_name(name),
            tuple(photo_id for photo_id, verdict in verdicts.items() if verdict.confirmed),
            tuple(photo_id for photo_id, verdict in verdicts.items() if not verdict.confirmed),
            {photo_id: verdict.regions for photo_id, verdict in verdicts.items() if verdict.regions},
        )

    @classmethod
    def requested(cls) -> Self:
        """The draft that a URL or form describes, with the photos that the form has just picked or judged."""
        given = request.values
        regions: dict[int, tuple[int, ...]] = {}
        for mark in filter(None, given.get("regions", "").split(",")):
            photo_id, *numbers = (parse_id(part, "regions") for part in mark.split("."))
            regions[photo_id] = tuple(numbers)
        yes, no = (tuple(parse_ids(given.getlist(side), side)) for side in ("yes", "no"))
        answers = {
            parse_id(key.removeprefix(ANSWER_PREFIX)): value
            for key, value in given.items()
            if key.startswith(ANSWER_PREFIX)
        }
        return (
            cls(clean_name(given.get("name", "")), yes, no, regions)
            .judged(parse_ids(given.getlist("photo")), True)
            .judged((photo_id for photo_id, answer in answers.items() if answer == "yes"), True)
            .judged((photo_id for photo_id, answer in answers.items() if answer == "no"), False)
        )

    def judged(self, photo_ids: Iterable[int], verdict: bool | None) -> Self:
        ids = dict.fromkeys(photo_ids)
        yes, no = (tuple(each for each in side if each not in ids) for side in (self.yes, self.no))
        if verdict is not None:
            yes, no = ((*yes, *ids), no) if verdict else (yes, (*no, *ids))
        return replace(
            self, yes=yes, no=no, regions={each: self.regions[each] for each in yes if self.regions.get(each)}
        )

    def toggled(self, photo_id: int, region: int) -> Self:
        marked = set(self.regions.get(photo_id, ())) ^ {region}
        return replace(self, regions={**self.regions, photo_id: tuple(sorted(marked))})

    def parameters(self) -> dict[str, str]:
        marks = (
            ".".join(map(str, (photo_id, *numbers))) for photo_id, numbers in self.regions.items() if numbers
        )
        return {"name": self.name, "yes": joined(self.yes), "no": joined(self.no), "regions": ",".join(marks)}

    def url(self, endpoint: str = "teaching.lesson", **place: Any) -> str:
        given = {name: value for name, value in self.parameters().items() if value}
        return f"{url_for(endpoint, **place)}?{urlencode(given, safe=',')}"


@dataclass(frozen=True)
class Candidates(KeywordSearch):
    """A search for examples to add to a draft."""

    endpoint = "teaching.pick"

    draft: Draft = field(kw_only=True)

    def parameters(self) -> dict[str, str]:
        return self.draft.parameters() | super().parameters()
