"""Which files beside a photo speak of it: XMP sidecars of both spellings, and Google Takeout's JSON."""

import os
import re
import unicodedata
from collections.abc import Container, Iterator

TAKEOUT_SUFFIX = ".supplemental-metadata"
TAKEOUT_NAME_LENGTH = 46  # Takeout cuts a longer name here, before it adds "(1)" and ".json"
NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
EDITED_WORDS = (
    *("edited", "effects", "bearbeitet", "modifié", "editado", "editada", "ha editado", "editat", "editatua"),
    *("modificato", "bewerkt", "edytowane", "redigert", "redigerad", "redigeret", "muokattu", "breytt"),
    *("upraveno", "upravené", "szerkesztett", "szerkesztve", "uređeno", "urejeno", "redaguota", "rediģēts"),
    *("muudetud", "düzenlendi", "diedit", "na-edit", "imehaririwa", "đã chỉnh sửa"),
)
"""What Google Photos adds to the name of an edited copy, in languages that use the Latin alphabet."""
OTHER_SCRIPT = re.compile(r"[^\x00-\x1f\x21-\x7f]+")
EDITED_FROM = ("jpg", "jpeg", "heic", "heif", "png", "webp", "dng", "tif", "tiff")
"""An edited copy may have another format than its original."""


def xmp_names(name: str) -> tuple[str, str]:
    """darktable's and digiKam's `photo.jpg.xmp`, then Adobe's `photo.xmp`."""
    return f"{name}.xmp", f"{name.rpartition('.')[0] or name}.xmp"


def sidecar_key(name: str) -> str:
    """Names are compared whatever their case, and however their accents are stored."""
    return unicodedata.normalize("NFC", name.lower())


def sidecars_of(name: str, keys: Container[str]) -> list[str]:
    """Those of a folder's sidecars, given by `sidecar_key`, that belong to a photo. Most specific first."""
    name = sidecar_key(name)
    found = [key for key in dict.fromkeys(xmp_names(name)) if key in keys]
    for spellings in _takeout_names(name):
        if takeout := [key for key in dict.fromkeys(spellings) if key in keys]:
            return found + takeout
    return found


def _takeout_names(name: str) -> Iterator[list[str]]:
    """The spellings of each JSON file that may be the photo's, the likeliest file first."""
    stem, dot, extension = name.rpartition(".")
    if not dot:
        stem, extension = name, ""
    unnumbered, number = _split_number(stem)
    own = _spellings(name, "")
    if number:
        # A name that is cut before its number is the name of the first photo's JSON.
        own = [spelling for spelling in own if spelling.startswith(f"{unnumbered}(")]
    yield [*own, f"{stem}.json"]
    if number:  # `photo(1).jpg` goes with `photo.jpg(1).json`
        yield _spellings(f"{unnumbered}{dot}{extension}", number)
    for original in _before_editing(unnumbered):
        for original_extension in (extension, *EDITED_FROM):
            yield _spellings(f"{original}.{original_extension}", number)
            if not number and original.endswith(")"):  # `photo(1)-edited.jpg`
                first, original_number = _split_number(original)
                yield _spellings(f"{first}.{original_extension}", original_number)


def _split_number(stem: str) -> tuple[str, str]:
    match = NUMBERED.fullmatch(stem) if stem.endswith(")") else None
    return (match[1], match[2] or "") if match else (stem, "")


def _spellings(name: str, number: str) -> list[str]:
    whole = name + TAKEOUT_SUFFIX
    cuts = [whole[:TAKEOUT_NAME_LENGTH]]
    if not whole.isascii():  # the cut may have counted each accent, or each byte
        cuts.append(sidecar_key(unicodedata.normalize("NFD", whole)[:TAKEOUT_NAME_LENGTH]))
        cuts.append(os.fsencode(whole)[:TAKEOUT_NAME_LENGTH].decode(errors="ignore"))
    return [f"{spelling}{number}.json" for spelling in (whole, name, *cuts)]


def _before_editing(stem: str) -> Iterator[str]:
    """The stems that this may be the edited copy of. In a long name the added word is cut short too."""
    if "-" not in stem:
        return
    may_be_cut = len(os.fsencode(unicodedata.normalize("NFD", stem))) >= TAKEOUT_NAME_LENGTH
    for dash in re.finditer(r"-(?!\d)", stem):
        word = stem[dash.end() :]
        is_cut = may_be_cut and any(whole.startswith(word) for whole in EDITED_WORDS)
        if word in EDITED_WORDS or is_cut or OTHER_SCRIPT.fullmatch(word):
            yield stem[: dash.start()]
