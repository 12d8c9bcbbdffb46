"""Tags that people renamed or hid everywhere.

Models, files and corrections keep the names that they stored, and the edits are applied on reading.
"""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

from annotate.wording import name_key
from indexer.catalog.database import Catalog


@dataclass(frozen=True)
class Rename:
    name: str
    """As it is stored."""
    shown: str
    earlier: tuple[str, ...]
    """The names that it was shown as before, oldest first."""


class TagEdits:
    """As they were when it was made."""

    def __init__(self, catalog: Catalog) -> None:
        self.renames = {
            key: Rename(name, shown, tuple(json.loads(earlier)))
            for key, name, shown, earlier in catalog.read("SELECT key, name, shown, earlier FROM tag_renames")
        }
        self._hidden = dict(catalog.read("SELECT key, name FROM hidden_tags"))
        self._shown_as: dict[str, list[str]] = defaultdict(list)
        self.reading = cache(self._reading)
        for rename in self.renames.values():
            self._shown_as[name_key(rename.shown)].append(rename.name)

    @property
    def renamed(self) -> dict[str, str]:
        """Each name that a tag was once shown as, and its name now."""
        return {name: rename.shown for rename in self.renames.values() for name in rename.earlier}

    @property
    def hidden(self) -> tuple[str, ...]:
        return tuple(self._hidden.values())

    def shown(self, stored_name: str) -> str:
        rename = self.renames.get(name_key(stored_name)) if self.renames else None
        return rename.shown if rename else stored_name

    def is_hidden(self, shown_name: str) -> bool:
        return name_key(shown_name) in self._hidden

    def _reading(self, stored_name: str) -> tuple[str, str] | None:
        """The name that it is shown as, and that name's key. None if it is hidden."""
        name = self.shown(stored_name)
        return None if self.is_hidden(name) else (name, name_key(name))

    def stored_names(self, shown_name: str) -> list[str]:
        """All that are shown under this name, itself first. Empty if it was renamed and not reused."""
        key = name_key(shown_name)
        own = [shown_name] if name_key(self.shown(shown_name)) == key else []
        return own + [name for name in self._shown_as.get(key, ()) if name_key(name) != key]

    def stored_keys(self, shown_name: str) -> list[str]:
        return [name_key(name) for name in self.stored_names(shown_name)]
