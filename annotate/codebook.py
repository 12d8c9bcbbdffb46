"""Codebooks: the learned arrays that give visual words their meaning."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from annotate.arrays import Array, read_archive, write_archive
from annotate.errors import SightwordsError
from annotate.siglip.models import SIGLIP_1, ImageTextModel, model_named

SHIPPED = Path(__file__).parent / "codebooks"
RETIRED = {"full-b73f7415466b": SHIPPED / "retired" / "full-0.1.0.npz"}
"""By key, the codebooks that earlier releases shipped."""
UNNAMED_MODELS = {"full": SIGLIP_1}
"""By kind. Release 0.1.0 had one image-text model, so its codebooks do not name it."""


@dataclass(frozen=True, eq=False)
class Codebook:
    kind: str
    """A key of `annotate.features.kinds.KINDS`."""
    arrays: Mapping[str, Array]
    """Row i of `arrays["centroids"]` is word i. Each kind adds what else it needs."""

    @cached_property
    def key(self) -> str:
        """Equal keys mean equal words, so stored features and models name their codebook by it."""
        digest = hashlib.sha256()
        for name in sorted(self.arrays):
            digest.update(name.encode() + self.arrays[name].tobytes())
        return f"{self.kind}-{digest.hexdigest()[:12]}"

    @property
    def model(self) -> ImageTextModel | None:
        """The image-text model whose tokens the words stand for. Search by meaning needs one."""
        if "model" in self.arrays:
            return model_named(self.arrays["model"].tobytes().decode(errors="replace"))
        return UNNAMED_MODELS.get(self.kind)


def naming(model: ImageTextModel) -> dict[str, Array]:
    """The array by which a codebook names its model. As an array, it is part of the key and of every copy."""
    return {"model": np.frombuffer(model.name.encode(), np.uint8)}


def needs_model(kind: str | None) -> bool:
    """Whether this kind of word stands on an image-text model. No codebook is read, which takes time."""
    return kind in UNNAMED_MODELS


def kind_of(codebook_key: str) -> str:
    return codebook_key.partition("-")[0]


def write_codebooks(codebooks: Iterable[Codebook]) -> bytes:
    """A codebook file, which holds at most one codebook of each kind."""
    arrays = {f"{book.kind}/{name}": array for book in codebooks for name, array in book.arrays.items()}
    return write_archive("codebook", {}, arrays)


def read_codebooks(data: bytes) -> dict[str, Codebook]:
    kinds: dict[str, dict[str, Array]] = {}
    for path, array in read_archive("codebook", data)[1].items():
        kind, _, name = path.partition("/")
        kinds.setdefault(kind, {})[name] = array
    return {kind: Codebook(kind, arrays) for kind, arrays in kinds.items()}


def shipped_codebook(kind: str) -> Codebook:
    """The one that a new library gets."""
    path = SHIPPED / f"{kind}.npz"
    if not path.exists():
        raise SightwordsError(f"Sightwords ships no {kind} codebook.")
    return _read_shipped(path)


def shipped_with_key(key: str) -> Codebook | None:
    """Today's or a retired one. Model files do not carry a shipped codebook, so each is shipped for good."""
    return _read_shipped(path) if (path := _shipped_file(key)) else None


def is_retired(key: str) -> bool:
    """Whether Sightwords once shipped this codebook, and has replaced it since."""
    return key in RETIRED


def codebook_file(codebook: Codebook) -> bytes:
    """A shipped one's own file, since compressing it again would hold up a first run."""
    return path.read_bytes() if (path := _shipped_file(codebook.key)) else write_codebooks([codebook])


def _shipped_file(key: str) -> Path | None:
    path = RETIRED.get(key, SHIPPED / f"{kind_of(key)}.npz")
    return path if path.exists() and _read_shipped(path).key == key else None


@cache
def _read_shipped(path: Path) -> Codebook:
    return read_codebooks(path.read_bytes())[kind_of(path.stem)]
