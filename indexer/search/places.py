"""The names by which a photo's place is found."""

from functools import lru_cache

from annotate.wording import words
from indexer.files.places.names import other_names, usual_name
from indexer.records import Photo

EVERYDAY_WORDS = ("us", "la")


def place_names(photo: Photo) -> tuple[str, ...]:
    """From the district to the country, and then any others."""
    said = photo.metadata
    return tuple(dict.fromkeys((*said.place, *said.other_places)))


def place_phrases(photo: Photo) -> list[str]:
    """An address is found with its region or without it, and each place by any of its names."""
    said = photo.metadata
    addresses = [", ".join(said.place), ", ".join(filter(None, (said.town, said.country)))]
    return [*addresses, *said.other_places, *(each for name in place_names(photo) for each in _aliases(name))]


def spelt_out(name: str) -> str:
    """The place that an abbreviation after `place:` stands for, if it is one that the index leaves out."""
    return usual_name(name) if _is_ambiguous(name) else name


@lru_cache(maxsize=4096)
def _aliases(name: str) -> tuple[str, ...]:
    return tuple(alias for alias in other_names(name) if not _is_ambiguous(alias))


def _is_ambiguous(alias: str) -> bool:
    """Plain words search the places too, and "us" or the "a" of U.S.A. must not find a whole country."""
    return alias.isascii() and all(len(word) == 1 or word in EVERYDAY_WORDS for word in words(alias))
