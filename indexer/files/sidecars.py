"""Which files beside a photo speak of it: XMP sidecars of both spellings, and Google Takeout's JSON."""

import re

TAKEOUT_SUFFIX = ".supplemental-metadata"
TAKEOUT_NAME_LENGTH = 46  # Takeout cuts a longer name here, before it adds "(1)" and ".json"
TAKEOUT_COPY = re.compile(
    r"(.*?)(-edited|-bearbeitet|-modifié|-editado|-modificato|-bewerkt)?(\(\d+\))?", re.S
)


def xmp_names(name: str) -> tuple[str, str]:
    """darktable's and digiKam's `photo.jpg.xmp`, then Adobe's `photo.xmp`."""
    return f"{name}.xmp", f"{name.rpartition('.')[0]}.xmp"


def sidecar_names(name: str) -> list[str]:
    """The names to look for beside a photo, most specific first. All names are in lower case."""
    stem, _, extension = name.rpartition(".")
    originals = [(name, "")]
    if (copy := TAKEOUT_COPY.fullmatch(stem)) and copy[1] != stem:
        # `photo(1).jpg` goes with `photo.jpg(1).json`, and `photo-edited.jpg` with `photo.jpg.json`.
        originals.append((f"{copy[1]}.{extension}", copy[3] or ""))
    takeout = [
        f"{spelling}{number}.json"
        for original, number in originals
        for whole in (original + TAKEOUT_SUFFIX, original)
        for spelling in (whole, whole[:TAKEOUT_NAME_LENGTH])
    ]
    return list(dict.fromkeys([*xmp_names(name), *takeout, f"{stem}.json"]))
