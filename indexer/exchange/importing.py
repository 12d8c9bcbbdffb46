"""Adds entries to a library. What it holds is never overruled, and importing twice changes nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from annotate.concepts.concept_list import read_concept_list
from annotate.errors import NotFoundError, SightwordsError
from annotate.matching.edits import Likeness
from annotate.tables import read_text
from annotate.wording import name_key
from indexer.catalog.concept_file import CONCEPT_LIST
from indexer.catalog.corrections import Corrections
from indexer.catalog.database import Catalog
from indexer.catalog.details import Details
from indexer.catalog.identities import Identities
from indexer.catalog.inferred_places import infer_places
from indexer.catalog.people import People
from indexer.catalog.renaming import TagNaming
from indexer.catalog.saved_searches import SavedSearches
from indexer.catalog.stacks import Stacks
from indexer.catalog.tag_edits import Rename
from indexer.exchange.entries import Entries, PhotoEntry
from indexer.exchange.matching import Matcher
from indexer.exchange.reports import ImportReport
from indexer.files.replacing import replacing
from indexer.records import Problem

PHOTOS_A_COMMIT = 2000  # so that corrections and a running job never wait long
AWAITED = "It is not in the library. What was entered for it is kept, and applies when it is indexed."
UNSURE = (
    "The file at this path has other bytes, and may be another photo, so it gets no tags. "
    'If it is the same photo, delete "content" from its line and import again.'
)


class Importer:
    """For one file."""

    def __init__(self, catalog: Catalog, corrections: Corrections, relearn: Callable[[str], None]) -> None:
        """`relearn` learns a taught tag from its examples."""
        self._catalog, self._corrections, self._relearn = catalog, corrections, relearn
        self._identities, self._naming = Identities(catalog), TagNaming(catalog)
        self._details, self._people = Details(catalog), People(catalog)
        self._edits = corrections.edits()
        self._report = ImportReport()

    def run(self, entries: Entries, matcher: Matcher) -> ImportReport:
        if entries.concept_list is not None:
            self._concept_list(entries.concept_list)
        self._photos(entries.photos, matcher, entries.shown_names)
        self._renames(entries.renames)
        for name in entries.hidden_tags:
            edits = self._corrections.edits()
            if not edits.is_hidden(name if edits.stored_names(name) else edits.shown(name)):
                self._naming.hide(name)
                self._report.hidden += 1
        self._concepts(entries.taught)
        for search in entries.saved_searches:
            try:
                SavedSearches(self._catalog).add(search)
            except SightwordsError as error:
                self._report.kept.append(Problem(search.name, str(error)))
        return self._report

    def _photos(self, entries: Sequence[PhotoEntry], matcher: Matcher, shown_names: bool) -> None:
        present = set()
        for start in range(0, len(entries), PHOTOS_A_COMMIT):
            # Matching may read files, so it is done before the catalog is locked.
            batch = [
                (entry, self._match(entry, matcher)) for entry in entries[start : start + PHOTOS_A_COMMIT]
            ]
            with self._catalog.write():
                for entry, photo_id in batch:
                    if photo_id is None and entry.identity:
                        photo_id = self._identities.expect(entry.identity, entry.label, entry.miniature)
                    if photo_id is None:
                        continue
                    self._enter_verdicts(entry, photo_id, shown_names)
                    self._enter_details(entry, photo_id)
                    self._enter_names(entry, photo_id)
                    self._enter_stack_choice(entry, photo_id)
                    self._report.hidden += entry.hidden and self._identities.hide(photo_id)
                    if not self._identities.get(photo_id).vanished:
                        present.add(photo_id)
                    else:
                        self._report.unmatched.append(Problem(entry.label, AWAITED))
                infer_places(self._catalog)
        self._report.photos = len(present)

    def _match(self, entry: PhotoEntry, matcher: Matcher) -> int | None:
        try:
            found = matcher.find(entry)
        except NotFoundError as error:
            if entry.identity is None:
                self._report.unmatched.append(Problem(entry.label, str(error)))
            return None
        if found.likeness is Likeness.DOUBTFUL:
            # Showing a photo that was hidden is the worse mistake.
            hidden = entry.hidden and self._identities.hide(found.photo_id)
            self._report.hidden += hidden
            self._report.kept.append(Problem(entry.label, UNSURE + (" It is now hidden." if hidden else "")))
        return found.photo_id if found.likeness is Likeness.SAME else None

    def _enter_verdicts(self, entry: PhotoEntry, photo_id: int, shown_names: bool) -> None:
        report, edits = self._report, self._edits
        stored = self._corrections.stored_verdicts(photo_id).get(photo_id, [])
        by_name = {name_key(each.name): each for each in stored}
        by_tag = {name_key(edits.shown(each.name)): each for each in stored}
        for verdict in entry.verdicts:
            if shown_names:
                latest = by_tag.get(name_key(verdict.name))
                names = [latest.name] if latest else edits.stored_names(verdict.name)
                verdict = replace(verdict, name=next(iter(names), verdict.name))
            # Merged tags keep their own verdicts, and the file's may disagree with each other.
            own = by_name.get(key := name_key(verdict.name)) or by_tag.get(
                name_key(edits.shown(verdict.name))
            )
            if own is None:
                self._corrections.adopt(photo_id, verdict)
                by_name[key] = verdict
                report.tags += 1
            elif own.confirmed != verdict.confirmed:
                word = "confirmed" if own.confirmed else "rejected"
                report.kept.append(Problem(entry.label, f'"{edits.shown(verdict.name)}" stays {word}.'))
            else:
                self._corrections.adopt(photo_id, replace(own, mask=verdict.mask))
                report.unchanged += 1

    def _enter_details(self, entry: PhotoEntry, photo_id: int) -> None:
        known = self._details.stored([photo_id]).get(photo_id, {}) if entry.details else {}
        for detail, value in entry.details.items():
            if detail not in known:
                self._details.adopt(photo_id, detail, value)
                self._report.details += 1
            elif known[detail] == value:
                self._report.unchanged += 1
            else:
                self._report.kept.append(Problem(entry.label, f'"{detail}" stays as it was entered here.'))

    def _enter_names(self, entry: PhotoEntry, photo_id: int) -> None:
        stored = self._people.stored([photo_id]).get(photo_id, []) if entry.namings else []
        known = {name_key(each.person.name): each.present for each in stored}
        for naming in entry.namings:
            is_new = (key := name_key(naming.person.name)) not in known
            if known.setdefault(key, naming.present) != naming.present:
                word = "in it" if known[key] else "out of it"
                self._report.kept.append(Problem(entry.label, f"{naming.person.name} stays {word}."))
                continue
            self._people.adopt(photo_id, naming)
            self._report.details += is_new
            self._report.unchanged += not is_new

    def _enter_stack_choice(self, entry: PhotoEntry, photo_id: int) -> None:
        if entry.stack_choice is None:
            return
        stacks = Stacks(self._catalog)
        if (known := stacks.choices([photo_id]).get(photo_id)) is None:
            stacks.adopt(photo_id, entry.stack_choice)
            self._report.details += 1
        elif known == entry.stack_choice:
            self._report.unchanged += 1
        else:
            self._report.kept.append(
                Problem(entry.label, "Its place in its stack stays as it was chosen here.")
            )

    def _renames(self, renames: Sequence[Rename]) -> None:
        for rename in renames:
            edits, name, new_name = self._corrections.edits(), rename.name, rename.shown
            if (shown := edits.shown(name)) == new_name:
                continue
            if shown != name:
                self._report.kept.append(Problem(name, f'It stays renamed to "{shown}", not "{new_name}".'))
            elif edits.is_hidden(name):
                self._report.kept.append(Problem(name, f'It stays hidden, not renamed to "{new_name}".'))
            else:
                self._naming.adopt(rename)
                self._report.renamed += 1

    def _concepts(self, names: Sequence[str]) -> None:
        for name in names:
            try:
                self._relearn(self._corrections.edits().shown(name))
                self._report.concepts += 1
            except SightwordsError as error:
                reason = f"This concept cannot be learned yet. {error} Index its photos, then import again."
                self._report.unmatched.append(Problem(name, reason))

    def _concept_list(self, text: str) -> None:
        path = self._catalog.path.parent / CONCEPT_LIST
        if not path.exists():
            with replacing(path) as draft:
                draft.write_bytes(text.encode(errors="replace"))
                read_concept_list(draft)  # a list that cannot be read would stop every search
        elif read_text(path) != text:
            self._report.kept.append(Problem(str(path), "The library's own concept list differs, and stays."))
