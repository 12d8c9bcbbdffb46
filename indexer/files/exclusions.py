"""The patterns of `--exclude`, as they apply below one indexed folder."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePath

WILDCARD = re.compile(r"[*?]")


class Exclusions:
    """Every pattern becomes wildcards over whole paths, so that it holds however a folder is reached."""

    def __init__(self, patterns: Sequence[str], root: str, roots: Sequence[str] = ()) -> None:
        """`root` and `roots`, the library's other folders, are real paths."""
        self.matched: set[str] = set()
        """The patterns, as they were typed, that have left something out so far."""
        self._root = _slashed(root).rstrip("/")
        self._rules = {
            pattern: re.compile("|".join(_expressions(pattern, root, roots)), re.IGNORECASE | re.DOTALL)
            for pattern in patterns
            if pattern.strip()
        }
        self._any_rule = re.compile(
            "|".join(rule.pattern for rule in self._rules.values()), re.IGNORECASE | re.DOTALL
        )

    def __bool__(self) -> bool:
        return bool(self._rules)

    def covers(self, path: str, real_path: str, is_folder: bool = False) -> bool:
        """Whether a file or folder is left out, either by its `path` below the root or by its real path."""
        names = {f"{self._root}/{path}", real_path}
        return self._match([_slashed(name) + end for name in names for end in ("", "/")[: 1 + is_folder]])

    def covers_from_above(self, real_path: str, is_folder: bool) -> bool:
        """For a root or a link's target, which the scan reaches without passing the folders above it."""
        folders = [_slashed(str(folder)) for folder in PurePath(real_path).parents[:-1]]
        names = [_slashed(real_path), *folders]
        return self._match([*names, *(f"{name}/" for name in (names if is_folder else folders))])

    def _match(self, names: Sequence[str]) -> bool:
        if not self._rules or not any(map(self._any_rule.match, names)):
            return False
        self.matched.update(pattern for pattern, rule in self._rules.items() if any(map(rule.match, names)))
        return True


def _expressions(pattern: str, root: str, roots: Sequence[str]) -> list[str]:
    """Regular expressions for the whole paths that a pattern may mean."""
    pattern = pattern.strip()
    if re.match(r"~[/\\]", pattern):
        pattern = str(Path.home()) + pattern[1:]
    wildcards = re.sub(r"^\./", "/", unicodedata.normalize("NFC", pattern).replace("\\", "/"))
    below_root = wildcards if wildcards.startswith(("/", "*")) else f"*/{wildcards}"
    found = [_below(folder, below_root) for folder in dict.fromkeys((root, *roots))]
    if PurePath(pattern).is_absolute():
        found += [_translate(path) for path in _full_paths(pattern, root)]
    elif "/" in wildcards.strip("/") and not WILDCARD.search(wildcards):
        # A shell completes `sightwords index photos --exclude photos/private` from the folder above.
        found.append(_translate("*" + re.sub(r"^[./]*/|^", "/", wildcards)))
    return found


def _full_paths(pattern: str, root: str) -> set[str]:
    """A full path as it was typed and with its links resolved. Nothing if it only starts at the root."""
    parts = PurePath(pattern).parts
    plain = next((count for count, part in enumerate(parts) if WILDCARD.search(part)), len(parts))
    if plain < 2:  # `/2019*` and `/*/raw` name no folder of the computer
        return set()
    real = Path(os.path.realpath(PurePath(*parts[:plain])))
    if Path(root).is_relative_to(real) and os.path.lexists(Path(root, *parts[1:plain])):
        return set()  # `/media` means the root's own folder of that name, even if the root lies in /media
    return {_slashed(str(path)) for path in (PurePath(pattern), real.joinpath(*parts[plain:]))}


def _below(folder: str, wildcards: str) -> str:
    return f"{re.escape(_slashed(folder).rstrip('/'))}(?=/.){_translate(wildcards)}"


def _translate(wildcards: str) -> str:
    # Brackets are common in folder names, and rare as a wildcard.
    return fnmatch.translate(wildcards.replace("[", "[[]"))


def _slashed(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace(os.sep, "/")
