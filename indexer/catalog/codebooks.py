"""The library's own copies of its codebooks, so that no upgrade can change what stored words mean."""

from contextlib import suppress

from annotate.codebook import Codebook, codebook_file, kind_of, read_codebooks, shipped_with_key
from annotate.errors import SightwordsError
from indexer.catalog.database import Catalog


class Codebooks:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._loaded: dict[str, Codebook] = {}

    def has(self, key: str) -> bool:
        return bool(self._catalog.value("SELECT length(codebook) FROM analysers WHERE key = ?", [key]))

    def by_key(self, key: str) -> Codebook:
        """The library's copy, else the shipped codebook if that is the one."""
        if key not in self._loaded:
            codebook = self.sound_copy(key) or shipped_with_key(key)
            if codebook is None:
                raise SightwordsError(
                    f"The codebook {key} is needed. It is not shipped, and the library has no sound copy."
                )
            self._loaded[key] = codebook
        return self._loaded[key]

    def sound_copy(self, key: str) -> Codebook | None:
        """None if the library has no copy, or a damaged one."""
        with suppress(SightwordsError):
            if data := self._catalog.value("SELECT codebook FROM analysers WHERE key = ?", [key]):
                return read_codebooks(data)[kind_of(key)]
        return None

    def keep(self, codebook: Codebook, replace: bool = False) -> None:
        if replace or not self.has(codebook.key):
            with self._catalog.write() as db:
                db.execute(
                    "INSERT INTO analysers VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET codebook = ?2",
                    [codebook.key, codebook_file(codebook)],
                )
        self._loaded.setdefault(codebook.key, codebook)
