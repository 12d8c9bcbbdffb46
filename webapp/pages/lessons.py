"""A lesson in progress. It lives in the URL until it is saved, so Back takes an answer back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import urlencode

from flask import request, url_for

from indexer.catalog.renaming import clean_name
from indexer.learning.examples import LessonExamples
from webapp.arguments import parse_id, parse_ids, parse_marks, spell_marks
from webapp.context import current_library
from webapp.pages.listings import KeywordSearch, joined

ANSWER_PREFIX = "answer-"


@dataclass(frozen=True)
class Draft:
    """The URL holds only how it differs from what is stored. So it stays short however many examples there
    are, and saving from an old page loses no correction made since."""

    name: str
    stored: LessonExamples
    examples: LessonExamples

    @property
    def yes(self) -> tuple[int, ...]:
        return self.examples.yes

    @property
    def no(self) -> tuple[int, ...]:
        return self.examples.no

    @property
    def regions(self) -> Mapping[int, tuple[int, ...]]:
        return self.examples.regions

    @classmethod
    def known(cls, name: str) -> Self:
        """With all that people have said of this tag so far."""
        stored = current_library().teaching.examples(clean_name(name))
        return cls(clean_name(name), stored, stored)

    @classmethod
    def requested(cls) -> Self:
        """The draft that a URL or form describes, with the photos that the form has just picked or judged."""
        given = request.values
        draft = cls.known(given.get("name", ""))
        unmarked = parse_ids(given.getlist("unmarked"), "unmarked")
        marks = dict.fromkeys(unmarked, ()) | parse_marks(given.get("regions", ""))
        marks |= parse_marks(given.get("marked", ""))
        # A form sends the boxes that are ticked. One that it offered ticked, and does not send, was unticked.
        ticked = parse_ids(given.getlist("photo"))
        unticked = _less(parse_ids(given.getlist("offered"), "offered"), ticked)
        for key, verdict in ("dropped", None), ("yes", True), ("no", False):
            draft = draft.judged(parse_ids(given.getlist(key), key), verdict)
        draft = draft.judged(unticked, None).judged(_less(ticked, draft.yes), True)
        for key, answer in given.items():
            if key.startswith(ANSWER_PREFIX):
                draft = draft.judged([parse_id(key.removeprefix(ANSWER_PREFIX))], answer == "yes")
        return replace(draft, examples=draft.examples.marked(marks))

    def judged(self, photo_ids: Iterable[int], verdict: bool | None) -> Self:
        return replace(self, examples=self.examples.judged(photo_ids, verdict))

    def toggled(self, photo_id: int, region: int) -> Self:
        marked = set(self.regions.get(photo_id, ())) ^ {region}
        return replace(self, examples=self.examples.marked({photo_id: sorted(marked)}))

    def parameters(self) -> dict[str, str]:
        stored = self.stored
        remarked = {
            each: marked for each, marked in self.regions.items() if marked != stored.regions.get(each)
        }
        return {
            "name": self.name,
            "yes": joined(_less(self.yes, stored.yes)),
            "no": joined(_less(self.no, stored.no)),
            "dropped": joined(_less((*stored.yes, *stored.no), (*self.yes, *self.no))),
            "regions": spell_marks(remarked),
            "unmarked": joined(tuple(each for each in stored.regions if not self.regions.get(each))),
        }

    def url(self, endpoint: str = "teaching.lesson", **place: Any) -> str:
        given = {name: value for name, value in self.parameters().items() if value}
        return f"{url_for(endpoint, **place)}?{urlencode(given, safe=',')}"


def has_fresh_answers() -> bool:
    """Whether the URL holds a form's fields. A page then goes on to its plain URL, for Back to return to."""
    return any(key in ("photo", "offered") or key.startswith(ANSWER_PREFIX) for key in request.args)


def _less(ids: Iterable[int], others: Iterable[int]) -> tuple[int, ...]:
    unwanted = set(others)
    return tuple(each for each in ids if each not in unwanted)


@dataclass(frozen=True)
class Candidates(KeywordSearch):
    """A search for examples to add to a draft."""

    endpoint = "teaching.pick"

    draft: Draft = field(kw_only=True)

    @property
    def ticked(self) -> frozenset[int]:
        return frozenset(self.draft.yes)

    def parameters(self) -> dict[str, str]:
        return self.draft.parameters() | super().parameters()
