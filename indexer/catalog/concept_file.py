"""The library's own concept list, which lies beside the catalog so that people can edit it."""

import hashlib
from pathlib import Path

from annotate.concepts.concept_list import SHIPPED_CONCEPTS, ConceptList, read_concept_list
from annotate.errors import SightwordsError

CONCEPT_LIST = "concepts.csv"


class ConceptFile:
    def __init__(self, library_path: Path) -> None:
        self.path = library_path / CONCEPT_LIST
        self._read: tuple[str, ConceptList] | None = None

    def current(self) -> ConceptList:
        """The file as it is now, or else the shipped list."""
        signature = self.signature()
        if self._read is None or self._read[0] != signature:
            self._read = signature, read_concept_list(self.path if signature else None)
        return self._read[1]

    def in_use(self) -> Path:
        return self.path if self.path.exists() else SHIPPED_CONCEPTS

    def signature(self) -> str:
        """Changes with the file, and is empty while there is none."""
        try:
            return hashlib.sha256(self.path.read_bytes()).hexdigest()
        except FileNotFoundError:
            return ""
        except OSError as error:
            raise SightwordsError(f"{self.path} cannot be read: {error.strerror}.") from error
