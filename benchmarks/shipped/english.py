"""Rewrites the shipped list of English words from SCOWL, as Debian's `scowl` package installs it."""

import argparse
import gzip
from pathlib import Path

from annotate.wording import fold
from indexer.search.understanding.english import FILE, NAME_MARK, RARE_MARK

RARE_SIZE = 70
ORDINARY_SIZE = 50
"""SCOWL's measure: a spelling checker's medium list. Larger ones make ordinary words of too many names."""
NAMES_FIRST = """
    alpine amazon angora antarctic arctic astrakhan barker basil beau beck berg beryl billings billy bob
    bobby bologna bonnie brad canaries canton carol cayenne chandler christian chuck colleen cologne concord
    dale davenport derby dick dirk dolly don drew earl eddy emery ester everglades fanny felicity flagstaff
    flora frank gene glen harry hank hector homer japan jasper jay jenny jimmy joey john johns josh ken khan
    lea lee liege louvre madras manila maria martin matt max mayo mecca meg midland mike molly morocco
    muscat nick noel oxford patsy perm peter phoebe phoenix providence randy rick rob roger sally shanghai
    smith sonny sue terry toby tom tony troy tucker victor wales warren
"""
"""Model-written. SCOWL has each as an ordinary word, but whoever types it means the name."""
NEWER_WORDS = (
    "bbq boardwalk bokeh closeup cosplay emoji gelato hoodie iphone pic pics timelapse vid vids xmas"
)


def listed(folder: Path, *kinds: str, size: int = ORDINARY_SIZE) -> set[str]:
    files = [
        path
        for spelling in ("english", "american", "british")
        for kind in kinds
        for path in folder.glob(f"{spelling}-{kind}.*")
        if int(path.suffix[1:]) <= size
    ]
    return {fold(word) for path in files for word in path.read_text("utf-8").split() if word.isalpha()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scowl", type=Path, default=Path("/usr/share/dict/scowl"))
    scowl = parser.parse_args().scowl
    ordinary = (listed(scowl, "words") | set(NEWER_WORDS.split())) - set(NAMES_FIRST.split())
    names = (listed(scowl, "upper", "proper-names") | set(NAMES_FIRST.split())) - ordinary
    rare = listed(scowl, "words", size=RARE_SIZE) - ordinary - names
    lines = sorted([*ordinary, *(name + NAME_MARK for name in names), *(word + RARE_MARK for word in rare)])
    FILE.write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode(), mtime=0))
