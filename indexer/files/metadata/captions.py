"""Tells what a person wrote about a photo from what a camera or a program writes into every one."""

import re

from indexer.files.metadata import fields

BRANDS = (
    "olympus|om system|sony|samsung|minolta|konica|epson|kodak|sanyo|nikon|canon|casio|pentax|fujifilm|ricoh"
    "|panasonic|vivitar|benq|hp|lg|huawei|medion|praktica|rollei|polaroid|traveler|jenoptik|agfaphoto|ge"
)
STOCK_CAPTION = re.compile(
    rf"""(({BRANDS})\ )+ (dsc|camera|digimax\b.*|techwin\b.*|csc) (\ pictures?)? | samsung
    | (({BRANDS})\ )* digital\ (still\ |zoom\ )?camera | \w+\ digital\ (still\ )?camera
    | dcf\ ?[\d.]+ | <[^<>]*(digimax|kenox|vluu|samsung)[^<>]*> | exif_jpeg\w* | dcim[\\/].* | \d{{3}}media
    | default | untitled | unknown | null | none | n/a | (my\ )?beautiful\ picture | camera | picture | image
    | jpeg | (image\ )?description | (user\ ?)?comments? | ascii | binary\ comment | dsc | screenshot
    | dav|sdr|hdr|mde|cof|rbt|rpt|rhdr|nor|bty|btr|btf|bsh|fbt|ptr|edf|edh|ozedf|smart|smacap_bright
    | (created|processed|edited|made|shot)\ with\ (the\ )?(gimp|vsco|snapseed|picsart|picasa|a\ mac).*
    | (oplus|oppo)_\d+ | autosave-file\ .* | lead\ technologies.* | [\W_]*""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
"""Huawei's phones write the code of the shooting mode, such as "dav"."""
PROGRAM_SIGNATURE = re.compile(
    r"""jpe?g | \blavc | applemark | photoshop | \bgimp\b | imagemagick | \bcodec\b | \bencoder\b
    | \bquality\ ?[=:] | \bv\d+\.\d
    | ^(created|generated|optimi[sz]ed|compressed|processed|converted|resized|file\ written)\ (by|with|using)
    | ^(creator|file\ source|software|handmade\ software|acd\ systems|intel\(r\))""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
"""Encoders sign their work in a comment, some with a trademark sign."""
PROGRAM_SETTINGS = re.compile(
    r"""^[<{\[] | \w=\S.*\w=\S | (\w:\ ?[-\d.]+[;,].*){2} | ^\S{24,}$ | ^[\W\d_]*$ | ^(?=\S*\d)[\w.+/=-]+$""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL | re.ASCII,
)
"""Phones keep their settings there. Text in another script can have the same shape."""
INSPECTED_CHARACTERS = 200


def caption(*values: object) -> str | None:
    """The first that is not a stock phrase."""
    return next((found for found in map(fields.text, values) if found and not _is_stock(found)), None)


def comment(*values: object) -> str | None:
    """The first that a person wrote, in a field that mostly programs use."""
    for value in values:
        is_binary = isinstance(value, bytes) and re.search(
            rb"[\x01-\x08\x0e-\x1f]", value.partition(b"\0")[0]
        )
        if not is_binary and (found := caption(value)):
            start = found[:INSPECTED_CHARACTERS]
            is_prose = not start.isascii() or (len(found) > 2 and not PROGRAM_SETTINGS.search(start))
            if is_prose and not PROGRAM_SIGNATURE.search(start):
                return found
    return None


def names_the_camera(text: str | None, camera: str | None) -> bool:
    """Some cameras give their own name as every photo's caption."""
    words = set(re.findall(r"\w+", (text or "").casefold())) - {"digital", "camera"}
    return bool(words) and words <= set(re.findall(r"\w+", (camera or "").casefold()))


def _is_stock(text: str) -> bool:
    is_emoji = not text.isascii() and not any(map(str.isalnum, text))
    return not is_emoji and bool(STOCK_CAPTION.fullmatch(" ".join(text.split())))
