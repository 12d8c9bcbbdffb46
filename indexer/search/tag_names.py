"""Which tags a typed name stands for, given the concept list and what people renamed or hid."""

from collections.abc import Iterable

from annotate.concepts.concept_list import ConceptList
from annotate.wording import forms, name_key
from indexer.catalog.tag_edits import TagEdits


class TagNames:
    """Keys are folded names, as they are shown."""

    def __init__(self, concept_list: ConceptList, edits: TagEdits) -> None:
        self._concept_list, self._edits = concept_list, edits
        self._concepts: dict[str, tuple[str, ...]] = {}

    def concepts(self, key: str) -> tuple[str, ...]:
        """The listed concepts that a name means.

        A renamed one answers to its new name, and not to its old.
        """
        if key not in self._concepts:
            self._concepts[key] = tuple(self._look_up(key))
        return self._concepts[key]

    def _look_up(self, key: str) -> list[str]:
        listed, shown = self._concept_list.named, self._shown_key
        by_old_names = [
            name for name in listed(key) if shown(name) == name_key(name) or name_key(name) not in forms(key)
        ]
        by_new_name = [
            name for stored in self._edits.stored_names(key) for name in listed(stored) if shown(name) == key
        ]
        return [
            name
            for name in dict.fromkeys(by_old_names + by_new_name)
            if not self._edits.is_hidden(shown(name))
        ]

    def spellings(self, key: str) -> tuple[str, ...]:
        """A listed concept has a singular and a plural. Any other name is itself: Andrea is not Andreas."""
        return forms(key) if set(self.concepts(key)) & set(self._concept_list.named(key)) else (key,)

    def keys(self, key: str, below: bool = True) -> tuple[str, ...]:
        """The tags that a name finds: itself, its synonyms and, if `below`, the kinds of it."""
        concepts = self.concepts(key)
        if below:
            concepts += tuple(kind for name in concepts for kind in self._concept_list.descendants(name))
        return tuple(dict.fromkeys([*self.spellings(key), *map(self._shown_key, concepts)]))

    def shown_keys(self, stored_names: Iterable[str]) -> frozenset[str]:
        """Less those of hidden tags."""
        return frozenset(key for key in map(self._shown_key, stored_names) if not self._edits.is_hidden(key))

    def _shown_key(self, stored_name: str) -> str:
        return name_key(self._edits.shown(stored_name))
