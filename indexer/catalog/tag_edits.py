"""Tags that people renamed or hid everywhere. Stored tags keep their names; this is applied on reading."""

from annotate.wording import name_key
from indexer.catalog.database import Catalog


def _last_name(name: str, steps: dict[str, str]) -> str:
    """A new name may have been renamed too. Following it keeps each shown name meaning one tag."""
    seen = set()
    while (key := name_key(name)) in steps and key not in seen:
        seen.add(key)
        name = steps[key]
    return name


class TagEdits:
    def __init__(self, catalog: Catalog) -> None:
        rows = catalog.read("SELECT key, name, renamed, hidden FROM tag_edits")
        steps = {key: renamed for key, _, renamed, _ in rows if renamed}
        self._renamed_keys = {key: _last_name(key, steps) for key in steps}
        self.renamed: dict[str, str] = {name: self.shown(name) for _, name, renamed, _ in rows if renamed}
        self.hidden: tuple[str, ...] = tuple(name for _, name, _, hidden in rows if hidden)
        self._hidden_keys = {key for key, _, _, hidden in rows if hidden}

    def shown(self, name: str) -> str:
        return self._renamed_keys.get(name_key(name), name) if self._renamed_keys else name

    def is_hidden(self, shown_name: str) -> bool:
        return name_key(shown_name) in self._hidden_keys

    def stored_keys(self, name: str) -> set[str]:
        """The keys of all the stored names that are shown as this one is."""
        shown = name_key(self.shown(name))
        return {key for key in (shown, *self._renamed_keys) if name_key(self.shown(key)) == shown}
