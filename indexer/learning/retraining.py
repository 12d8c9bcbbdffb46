"""Gathers what a library knows of a bounded sample of its photos, and learns its tagger from that."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from annotate.concepts.evidence import TextModel
from annotate.concepts.groups import HumanLabels, Sample
from annotate.concepts.tagger import LibraryTagger
from annotate.wording import forms, name_key
from indexer.records import Progress

if TYPE_CHECKING:
    from indexer.library import Library

SAMPLE_PHOTOS = 4000
"""Learning takes about 2 ms and 70 KB for each."""
MOST_CORRECTED = 1500
MOST_KEYWORDED = 1000
"""Of the sample. The rest is drawn from all photos, so that it stays like the library."""
KEYWORD_SEARCH = 20_000
"""Photos whose keywords are read."""
BATCH = 1000


def starter(library: "Library") -> LibraryTagger:
    """The text model alone, which needs no photos."""
    return LibraryTagger(library.store.codebook, TextModel.of(library.concept_list, library.meaning.embed))


def learn(library: "Library", progress: Progress) -> LibraryTagger | None:
    """None if there is no text model, and people's keywords and corrections teach nothing."""
    from annotate.concepts.learning import learn_tagger

    text = starter(library).text if library.store.features == "full" else None
    return learn_tagger(
        library.store.codebook,
        _sample(library, unlabelled_too=text is not None),
        library.concept_list,
        text,
        lambda done, total: progress("Learning", done, total),
    )


def _sample(library: "Library", unlabelled_too: bool) -> Sample:
    ids = _shuffled(library)
    taught = {name_key(model.name) for model in library.models.list() if model.origin == "taught"}
    verdicts = {
        name: library.corrections.about(name)
        for name in library.corrections.names()
        if name_key(name) not in taught
    }
    keywords = {
        photo.id: photo.metadata.keywords
        for start in range(0, min(len(ids), KEYWORD_SEARCH), BATCH)
        for photo in library.photos.many(ids[start : start + BATCH])
        if photo.metadata.keywords
    }
    if not (unlabelled_too or verdicts or keywords):
        return Sample(())
    judged = {photo_id for about in verdicts.values() for photo_id in about}
    corrected = [photo_id for photo_id in ids if photo_id in judged][:MOST_CORRECTED]
    chosen = list(dict.fromkeys([*corrected, *list(keywords)[:MOST_KEYWORDED], *ids[:SAMPLE_PHOTOS]]))
    descriptions = library.store.descriptions(_in_time_order(library, chosen[:SAMPLE_PHOTOS]))
    rows = {photo_id: row for row, photo_id in enumerate(descriptions)}

    learned_as = _naming(library)
    keyworded, confirmed, rejected = (defaultdict[str, set[int]](set) for _ in range(3))
    marked: defaultdict[str, dict[int, tuple[int, ...]]] = defaultdict(dict)
    for name, about in verdicts.items():
        for photo_id in about.keys() & rows.keys():
            (confirmed if about[photo_id].confirmed else rejected)[learned_as(name)].add(rows[photo_id])
            if about[photo_id].regions:
                marked[learned_as(name)][rows[photo_id]] = about[photo_id].regions
    for photo_id, row in rows.items():
        for keyword in keywords.get(photo_id, ()):
            if name_key(keyword) and name_key(keyword) not in taught:
                keyworded[learned_as(keyword)].add(row)
    said = {
        name: HumanLabels(
            frozenset(keyworded[name]), frozenset(confirmed[name]), frozenset(rejected[name]), marked[name]
        )
        for name in sorted({*keyworded, *confirmed, *rejected})
    }
    return Sample(list(descriptions.values()), said)


def _shuffled(library: "Library") -> list[int]:
    """By content hash: as good as random, and the same in whatever order the photos were indexed."""
    sql = "SELECT id FROM photos WHERE vanished IS NULL AND NOT hidden ORDER BY content"
    return [photo_id for (photo_id,) in library.catalog.read(sql)]


def _in_time_order(library: "Library", ids: Sequence[int]) -> list[int]:
    """Keeps bursts together for cross-validation. Undated photos stay shuffled, as copying redates them."""
    photos = library.photos.many(ids)
    return [photo.id for photo in sorted(photos, key=lambda photo: (photo.taken or "", photo.content))]


def _naming(library: "Library") -> Callable[[str], str]:
    """One name for all spellings of a tag: the concept's, even if it is shown renamed, else the first."""
    concepts, edits = library.concept_list, library.corrections.edits()
    known = {name_key(edits.shown(name)): name for name in concepts.names}
    known |= {name_key(name): name for name in concepts.names if edits.shown(name) == name}

    def learned_as(name: str) -> str:
        shown = edits.shown(name)
        key = name_key(shown)
        if key not in known:
            listed = concepts.named(shown)
            others = (known[form] for form in forms(key) if form in known)
            known[key] = listed[0] if len(listed) == 1 else next(others, shown)
        return known[key]

    return learned_as
