"""Gathers what a library knows of a bounded sample of its photos, and learns its tagger from that."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from annotate.concepts.concept_list import ConceptList
from annotate.concepts.groups import HumanLabels, LabelledSample
from annotate.concepts.reading import ConceptReader
from annotate.concepts.tagger import LibraryTagger
from annotate.features.phrases import Embed
from annotate.wording import name_key
from indexer.catalog.corrections import Corrections
from indexer.catalog.models import Models
from indexer.catalog.photos import Photos
from indexer.catalog.store import FeatureStore
from indexer.records import Progress
from indexer.search.tag_names import TagNames

SAMPLE_PHOTOS = 4000
"""Learning takes about 2 ms and 70 KB for each."""
MOST_CORRECTED = 1500
MOST_KEYWORDED = 1000
"""Of the sample. The rest is drawn from all photos, so that it stays like the library."""
KEYWORD_SEARCH = 20_000
"""Photos whose keywords are read."""
BATCH = 1000


class Retraining:
    def __init__(
        self,
        store: FeatureStore,
        photos: Photos,
        corrections: Corrections,
        models: Models,
        concept_list: Callable[[], ConceptList],
        embed: Embed,
    ) -> None:
        self._store, self._photos, self._corrections, self._models = store, photos, corrections, models
        self._concept_list, self._embed = concept_list, embed

    def starter(self) -> LibraryTagger:
        """The image-text model alone, which needs no photos."""
        return LibraryTagger(self._store.codebook, self._reader())

    def learn(self, progress: Progress) -> LibraryTagger | None:
        """None if there is no text model, and people's keywords and corrections teach nothing."""
        from annotate.concepts.learning import learn_tagger

        reader = self._reader()
        return learn_tagger(
            self._store.codebook,
            self._sample(unlabelled_too=reader is not None),
            self._concept_list(),
            reader,
            lambda done, total: progress("Learning", done, total),
        )

    def _reader(self) -> ConceptReader | None:
        model = self._store.codebook.model
        return ConceptReader.of(model, self._concept_list(), self._embed) if model else None

    def _sample(self, unlabelled_too: bool) -> LabelledSample:
        ids = self._photos.shuffled_ids()
        taught = {name_key(model.name) for model in self._models.list() if model.origin == "taught"}
        verdicts = {
            name: self._corrections.about(name)
            for name in self._corrections.names()
            if name_key(name) not in taught
        }
        keywords = {
            photo.id: photo.metadata.keywords
            for start in range(0, min(len(ids), KEYWORD_SEARCH), BATCH)
            for photo in self._photos.many(ids[start : start + BATCH])
            if photo.metadata.keywords
        }
        if not (unlabelled_too or verdicts or keywords):
            return LabelledSample(())
        judged = {photo_id for about in verdicts.values() for photo_id in about}
        corrected = [photo_id for photo_id in ids if photo_id in judged][:MOST_CORRECTED]
        chosen = list(dict.fromkeys([*corrected, *list(keywords)[:MOST_KEYWORDED], *ids[:SAMPLE_PHOTOS]]))
        descriptions = self._store.descriptions(self._in_time_order(chosen[:SAMPLE_PHOTOS]))
        rows = {photo_id: row for row, photo_id in enumerate(descriptions)}

        learned_as, shown = self._naming(), self._corrections.edits().shown
        keyworded, confirmed, rejected = (defaultdict[str, set[int]](set) for _ in range(3))
        marked: defaultdict[str, dict[int, tuple[int, ...]]] = defaultdict(dict)
        for name, about in verdicts.items():
            for photo_id in about.keys() & rows.keys():
                (confirmed if about[photo_id].confirmed else rejected)[learned_as(name)].add(rows[photo_id])
                if about[photo_id].regions:
                    marked[learned_as(name)][rows[photo_id]] = about[photo_id].regions
        for photo_id, row in rows.items():
            for keyword in map(shown, keywords.get(photo_id, ())):
                if name_key(keyword) and name_key(keyword) not in taught:
                    keyworded[learned_as(keyword)].add(row)
        labels = {
            name: HumanLabels(
                frozenset(keyworded[name]),
                frozenset(confirmed[name]),
                frozenset(rejected[name]),
                marked[name],
            )
            for name in sorted({*keyworded, *confirmed, *rejected})
        }
        return LabelledSample(list(descriptions.values()), labels)

    def _in_time_order(self, ids: Sequence[int]) -> list[int]:
        """Keeps bursts together for cross-validation. Undated photos stay shuffled: copying redates them."""
        photos = self._photos.many(ids)
        return [photo.id for photo in sorted(photos, key=lambda photo: (photo.taken or "", photo.content))]

    def _naming(self) -> Callable[[str], str]:
        """From a shown name to the stored one to learn it under. A concept's spellings share its name."""
        concepts, edits = self._concept_list(), self._corrections.edits()
        names = TagNames(concepts, edits)
        known = {name_key(edits.shown(name)): name for name in concepts.names}
        known |= {name_key(name): name for name in concepts.names if edits.shown(name) == name}

        def learned_as(name: str) -> str:
            key = name_key(name)
            if key not in known:
                listed = names.concepts(key)
                known[key] = listed[0] if len(listed) == 1 else edits.stored_names(name)[0]
            return known[key]

        return learned_as
