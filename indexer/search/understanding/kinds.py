"""Reads kinds of file and ratings: "videos", "favourites", "4 stars or more"."""

from indexer.records import MOST_STARS
from indexer.search.understanding.lexicon import Lexicon
from indexer.search.understanding.sentence import Sentence, Subject, WordReading
from indexer.search.understanding.wording import COUNTS, PHOTOS

KIND_WORDS = frozenset({"videos", "screenshots", "screenshot", "favourites", "favorites", "without"})
"""Those in which a slip is put right."""
FAVOURITE = 4
"""The fewest stars of a favourite. Google Photos' own mark is read as five."""

_FILES = f"(?:{'|'.join(PHOTOS)}|files|ones)"
_KINDS = (
    r"(?P<still>(?:photos|pictures) (?:and|or) videos|videos (?:and|or) (?:photos|pictures))"
    r"|(?P<video>videos|vids|video (?:clips?|files)|home movies|(?P<one_video>video|clips|footage))"
    r"|(?P<screenshot>screen[- ]?(?:shot|cap|grab|capture)s?)"
    rf"|(?P<raw>raw {_FILES}|raws)"
    rf"|(?P<favourite>favou?rite(?:s|d)|fav(?:e?s)|(?:favou?rite|fave?)(?= (?:\S+ )?(?:{_FILES}|videos) | $)"
    r"|(?:top|highly|best|highest)[- ]rated|(?P<best>(?:best|top) (?:photos|pictures|pics|shots)))"
    r"|(?P<only_photos>only photos(?= $)|photos only)"
    r"|(?P<nowhere>(?:no|without|without a|missing) (?:location|gps|position))"
    r"|(?P<starred>starred|rated(?= (?:photos|pictures|videos) | $))"
    r"|(?P<unrated>unrated|not rated|(?:no|without|without a) rating)"
)
_NUMBER = f"[1-{MOST_STARS}]|{'|'.join(COUNTS[:MOST_STARS])}"
_STARS = (
    r"(?P<rated>rated |rating (?:of )?)?"
    r"(?:(?P<least>at least |minimum |min )|(?P<above>more than |over |above )"
    r"|(?P<below>less than |fewer than |under |below )|(?P<most>at most |up to ))?"
    rf"(?P<stars>{_NUMBER})(?:(?: or | to | and |-)(?P<other>{_NUMBER}))?(?P<plus>\+| or more)?"
    r"(?P<word>[- ]?stars?)?(?(word)|(?(rated)|(?!)))"
    r"(?:(?P<up>\+| (?:or|and) (?:more|better|higher|above|up))"
    r"|(?P<down> (?:or|and) (?:less|fewer|lower|below)))?"
    r"(?: rating| rated)?|(?P<drawn>[★⭐]{1,5})"
)
_QUERIES = {
    "video": ("type:video", "Videos"),
    "only_photos": ("type:photo", "No videos"),
    "nowhere": ("-area:-90,-180,90,180", "No position"),
    "screenshot": ("type:screenshot", "Screenshots"),
    "raw": ("type:raw", "RAW files"),
    "favourite": (f"rating:{FAVOURITE}..", "Favourites"),
    "starred": ("rating:1..", "Rated"),
    "unrated": ("rating:0", "Not rated"),
}


def read_kind(sentence: Sentence, at: int, lexicon: Lexicon) -> WordReading | None:
    if any(sign in sentence.text for sign in ("star", "rat", "★", "⭐")) and (
        found := sentence.match(_STARS, at)
    ):
        return _stars(found[0].groupdict(), at, found[1])
    if not (found := sentence.match(_KINDS, at)):
        return None
    match, end = found
    if match["best"] and lexicon.greatest("rating") < FAVOURITE:
        return None
    if match["still"]:
        return WordReading(at, end, "type", ("type:photo", "type:video"), "Photos or videos")
    query, label = next(each for name, each in _QUERIES.items() if match[name])
    subject: Subject = "rating" if query.startswith("rating:") else "type"
    return WordReading(at, end, subject, (query,), label, "type" if match["one_video"] else None)


def _stars(said: dict[str, str], at: int, end: int) -> WordReading | None:
    stars = len(said["drawn"]) if said["drawn"] else _number(said["stars"])
    fewest, most = sorted((stars, _number(said["other"]) if said["other"] else stars))
    if said["least"] or said["above"] or said["plus"] or said["up"]:
        fewest, most = fewest + bool(said["above"]), MOST_STARS
    elif said["below"] or said["most"] or said["down"]:
        fewest, most = 1, most - bool(said["below"])
    if fewest > most:
        return None
    value = "..".join(dict.fromkeys((str(fewest), str(most))))
    label = f"{value.replace('..', ' to ')} star{'s' * (most > 1)}"
    # "A five star hotel" is no rating.
    is_adjective = (said["word"] or "").endswith("star") and not said["rated"]
    return WordReading(at, end, "rating", (f"rating:{value}",), label, "type" if is_adjective else None)


def _number(said: str) -> int:
    return int(said) if said.isdigit() else COUNTS.index(said) + 1
