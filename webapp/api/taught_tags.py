"""Teaching the library a new tag."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from indexer.learning.examples import LessonExamples
from webapp import documents
from webapp.api import parameters
from webapp.api.parameters import Limit
from webapp.api.routes import Routes
from webapp.arguments import DEFAULT_LIMIT, parse_marks
from webapp.context import current_library

routes = Routes("Teaching")

Name = Annotated[str, parameters.text("The concept's name, which becomes its tag.")]
PreviewName = Annotated[
    str, parameters.text("The name under which it will be saved. A name that means something guides it.")
]
Yes = Annotated[Sequence[int], parameters.photo_ids("Photos that show it.")]
No = Annotated[Sequence[int], parameters.photo_ids("Photos that do not.")]
Marks = Annotated[
    Mapping[int, tuple[int, ...]] | None,
    parameters.repeated(
        "Where it is in photos of `yes`: `12.3.4,15.0` is regions 3 and 4 of 12, and 0 of 15.",
        str,
        lambda _, values: parse_marks(",".join(values)),
    ),
]


@dataclass(frozen=True)
class PreviewDocument:
    total: int
    hits: list[documents.HitDocument]
    unsure: list[documents.PhotoDocument]


@dataclass(frozen=True)
class ConceptsDocument:
    concepts: list[documents.ConceptDocument]


@dataclass(frozen=True)
class SavedConceptDocument(documents.ConceptDocument):
    undo: int


@routes.add("POST", "/concepts/preview", "operator")
def preview_concept(
    yes: Yes, no: No = (), regions: Marks = None, name: PreviewName = "", limit: Limit = DEFAULT_LIMIT
) -> PreviewDocument:
    """See what saving a concept would find, and the photos that are most worth an answer.

    Nothing is stored. Sort the `unsure` photos into `yes` and `no`, and ask again.
    """
    teaching = current_library().teaching
    by_hand = teaching.examples(name, by_hand_only=True) if name else LessonExamples()
    lesson = teaching.preview(name, by_hand.joined_by(yes, no, regions), limit)
    return PreviewDocument(
        lesson.total, documents.hits(lesson.found), [documents.photo(each) for each in lesson.unsure]
    )


@routes.add("PUT", "/concepts", "operator")
def save_concept(name: Name, yes: Yes, no: No = (), regions: Marks = None) -> SavedConceptDocument:
    """Save a concept, and tag the library and all later photos with it.

    The examples replace those of earlier lessons. Tags that were given by hand stay, and count as examples.
    """
    teaching = current_library().teaching
    examples = teaching.examples(name, by_hand_only=True).joined_by(yes, no, regions)
    token = teaching.save(name, examples)
    return SavedConceptDocument(**vars(documents.concept(teaching, name)), undo=token)


@routes.add("GET", "/concepts", "operator")
def list_concepts() -> ConceptsDocument:
    """List the taught concepts, with their examples."""
    return ConceptsDocument(documents.concepts(current_library().teaching))


@routes.add("DELETE", "/concepts", "operator")
def delete_concept(name: Name) -> ConceptsDocument:
    """Delete a concept."""
    current_library().teaching.delete(name)
    return list_concepts()
