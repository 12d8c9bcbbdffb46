"""What a file's name says about the shot that it holds."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime

from indexer.files.naming import PHOTO_EXTENSIONS
from indexer.files.sidecars import EDITED_WORDS

_EDIT_WORDS = (
    r"edit|retouch(ed)?|crop(ped)?|bw|final|v\d\d?|export(ed)?|processed|enhanced(-nr|-sr|-rd)?"
    r"|denoise\w*|sharpen\w*|dxo\w*|topaz\w*|luminar\w*|snapseed|polarr|photoroom"
    rf"|{'|'.join(EDITED_WORDS)}|modifiée|modificata|измененный|изменено|編集済み|수정됨|已修改|已編輯"
)
"""What editors and people add, and what Google Takeout does in each language."""
COPY_WORDS = "copy|copie|c[oó]pia|kopi[ea]|копия"
_EDIT_MARK = rf"[-_ .(]+({_EDIT_WORDS})([-_ ]?\(?\d{{1,2}})?\)?|~\d{{1,2}}"
_COPY_MARK = rf"[-_ ]+({COPY_WORDS})( \(?\d+\)?)?"
_LAST_MARK = re.compile(rf"(?<=.)((?P<edit>{_EDIT_MARK})|{_COPY_MARK})$")
_ANY_EDIT_MARK = re.compile(rf"({_EDIT_MARK})(?![a-z])")
_FIRST_MARK = re.compile(r"(edited[-_ ]|inked(?=.*_li$))")
_APPLE_EDIT = re.compile(r"([a-z_]{4})e(\d{4})(?!\d)")
_FRAME = re.compile(
    r"((?!\d{4})(?=.{0,3}\d|_|img|dsc|dji|sam_|gopr|cimg|pict|imag)[a-z\d_]{4}\d{4}"
    r"(?![-_ ]\d{3}|[-_]\d\d[-_]\d)"  # those four digits were a year
    r"|([a-z]+[_-]?)?(?P<day>\d{8})[_-]?(?P<time>\d{6})(\d{3})?(_burst\d+|_\d{3,4}|_\d|\(\d+\))?)(?![^\W_])"
)
"""A camera's own name for a frame: a counter, or the time and its place in that second."""
_BURST = re.compile(r"burst\d{14,}|\d{8}_\d{6}_burst(?=\d)")
SIDE_FOLDER = re.compile(
    r"[._]?(raws?|jpe?gs?|dng|nef|cr[23]|arw|raf|orf|rw2|heic|tiff?|(picasa)?originals?|edit(s|ed)?"
    r"|(darktable_)?export(s|ed)?|processed|converted|developed|output|finals?|capture|dxo)"
)
"""Folders in which programs and people keep another version of the photos beside or above them."""


@dataclass(frozen=True)
class FileName:
    folder: str
    stem: str
    extension: str
    shot: str
    """The stem, less whatever was added to the original's."""
    is_edit: bool
    saved: datetime | None
    """The time that a phone wrote into it."""

    @property
    def home(self) -> str:
        """The folder of the shot's original."""
        parent, _, last = self.folder.rpartition("/")
        return parent if parent and SIDE_FOLDER.fullmatch(last) else self.folder

    @property
    def key(self) -> str:
        """Equal for the versions of a shot. Two files that share it may still be unrelated."""
        return f"{self.home}/{self.shot}"

    @property
    def is_from_camera(self) -> bool:
        return bool(_FRAME.match(self.stem))

    @property
    def burst(self) -> str | None:
        """What Android's cameras write into the name of each frame of one burst."""
        found = _BURST.search(self.stem)
        return found[0] if found else None


def read_name(path: str) -> FileName:
    """`path` has "/" between its parts, and starts with something that stands for its root."""
    folder, _, name = unicodedata.normalize("NFC", path).lower().rpartition("/")
    stem, _, extension = name.rpartition(".") if "." in name else (name, "", "")
    inner, _, earlier_extension = stem.rpartition(".")
    if inner and earlier_extension in PHOTO_EXTENSIONS:
        stem = inner
    shot, is_edit, saved = stem, False, None
    if mark := _FIRST_MARK.match(shot):
        shot, is_edit = shot[mark.end() :].removesuffix("_li"), True
    if apple := _APPLE_EDIT.match(shot):
        shot, is_edit = apple[1] + apple[2], True
    elif frame := _FRAME.match(shot):
        is_edit |= bool(_ANY_EDIT_MARK.search(shot, frame.end()))
        shot, saved = frame[0], _time_in(frame)
    else:
        while mark := _LAST_MARK.search(shot):
            shot, is_edit = shot[: mark.start()], is_edit or bool(mark["edit"])
    return FileName(folder, stem, extension, shot, is_edit, saved)


def _time_in(frame: re.Match[str]) -> datetime | None:
    try:
        return datetime.fromisoformat(f"{frame['day']}T{frame['time']}")
    except ValueError:
        return None
