"""How a screenshot shows what it is: by its name, its folder, or a mark that the system put in it."""

import re
import unicodedata
from pathlib import PurePath

from indexer.files.metadata import fields

NAMES = re.compile(
    r"(?<![a-z])screen[-_ ]?(shot|cap|grab)|cleanshot|^scr-\d{8}|bildschirmfoto|captures? d.[ée]cran"
    r"|captura de (pantalla|tela|ecrã)|schermata|istantanea schermo|scherm\xad?(afbeelding|afdruk|opname)"
    r"|skärm(avbild|bild|klipp)|skjermbilde|skærmbillede|näyttökuva|zrzut ekranu|snímek obrazovky"
    r"|képernyő(kép|fotó)|ekran (resmi|görüntüsü)|снимок экрана|скриншот|знімок екрана"
    r"|スクリーンショット|스크린샷|截屏|截图|截圖|屏幕快照|螢幕快照"
)
"""What each system calls them, in its commonest languages."""
FOLDERS = re.compile(
    r"screen ?(shots?|captures?)|bildschirmfotos|captures d.écran|capturas de (pantalla|tela)"
)
PROGRAMS = re.compile(
    r"screenshot|greenshot|flameshot|spectacle|sharex|snipping|snagit|shottr", re.IGNORECASE
)


def is_marked(*comments: object, program: object = None) -> bool:
    """Apple's systems write the comment "Screenshot"."""
    has_comment = any((fields.text(one) or "").lower() == "screenshot" for one in comments)
    return has_comment or bool(PROGRAMS.search(fields.text(program) or ""))


def is_named(path: PurePath, has_camera: bool) -> bool:
    """A camera's photo that was put in the folder of screenshots is none."""
    name, folder = (unicodedata.normalize("NFC", part.lower()) for part in (path.name, path.parent.name))
    return bool(NAMES.search(name) or (FOLDERS.fullmatch(folder) and not has_camera))
