"""Models as files of arrays and JSON. Reading one never runs code.

A file names its codebook by key, and carries it too unless Sightwords ships that very one.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, Self

from annotate.arrays import Array, read_archive, write_archive
from annotate.codebook import Codebook, kind_of, shipped_with_key
from annotate.errors import SightwordsError
from annotate.features.kinds import KINDS
from annotate.tag import Tagger

MODEL_KINDS = {
    "annotator": ("annotate.learning.annotator", "Annotator"),
    "detectors": ("annotate.regions.detectors", "Detectors"),
    "taught": ("annotate.learning.taught_tag", "TaughtTag"),
    "library": ("annotate.concepts.tagger", "LibraryTagger"),
}
CARRIED = "codebook/"
LARGEST_FILE = 900 * 2**20  # under SQLite's limit on a BLOB


class Model(Tagger, Protocol):
    """A tagger that can be stored."""

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """JSON values and arrays: everything but the codebook."""

    @classmethod
    def from_parts(cls, codebook: Codebook, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        """Raises KeyError, TypeError or ValueError for parts that do not fit together."""


def model_kind(model: Tagger) -> str:
    place = type(model).__module__, type(model).__name__
    return {where: kind for kind, where in MODEL_KINDS.items()}[place]


def write_model(model: Model, *, carry_codebook: bool = True) -> bytes:
    """A library, which keeps its own codebooks, need not have them carried."""
    header, arrays = model.to_parts()
    codebook = model.codebook
    if carry_codebook and shipped_with_key(codebook.key) is None:
        arrays = arrays | {CARRIED + name: array for name, array in codebook.arrays.items()}
    return write_archive(
        "model", {"kind": model_kind(model), "codebook": codebook.key, "model": header}, arrays
    )


def read_model(data: bytes, codebooks: Callable[[str], Codebook] | None = None) -> Model:
    """`codebooks` finds, by key, a codebook that is neither carried nor shipped."""
    header, arrays = read_archive("model", data)
    try:
        kind, key = str(header["kind"]), str(header["codebook"])
        if kind not in MODEL_KINDS or kind_of(key) not in KINDS:
            raise SightwordsError("This kind of model needs a newer Sightwords. Upgrade to use it.")
        carried = {name.removeprefix(CARRIED): arrays.pop(name) for name in list(arrays) if CARRIED in name}
        module, name = MODEL_KINDS[kind]
        model_type: type[Model] = getattr(import_module(module), name)
        return model_type.from_parts(_codebook(key, carried, codebooks), header["model"], arrays)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise SightwordsError("This model is damaged: its parts do not fit together.") from error


def read_model_file(path: Path, codebooks: Callable[[str], Codebook] | None = None) -> Model:
    try:
        if not path.is_file() or path.stat().st_size > LARGEST_FILE:
            raise SightwordsError(f"{path} is not a model file of up to {LARGEST_FILE >> 20} MB.")
        return read_model(path.read_bytes(), codebooks)
    except OSError as error:
        raise SightwordsError(f"{path} cannot be read: {error.strerror}.") from error


def _codebook(key: str, carried: dict[str, Array], find: Callable[[str], Codebook] | None) -> Codebook:
    if carried:
        codebook = Codebook(kind_of(key), carried)
        if codebook.key != key:
            raise ValueError("the codebook has changed")
        return codebook
    if shipped := shipped_with_key(key):
        return shipped
    if find is None:
        raise SightwordsError(
            f"This model was trained on the codebook {key}, which this version of Sightwords does not ship. "
            "Train it again."
        )
    return find(key)
