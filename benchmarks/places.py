"""Names the place of well-known spots, and measures what the look-up costs."""

import argparse
import csv
import time
from pathlib import Path

import psutil

from annotate.wording import name_key
from indexer.files.places.gazetteer import place_of
from indexer.files.places.names import other_names

SPOTS = Path(__file__).with_name("spots.csv")
"""Model-written. Even rows are for development and odd rows for the test. A blank is not scored."""
LINKS = ("town", "region", "country")


def agrees(found: str | None, right: str) -> bool:
    names = (found, *other_names(found)) if found else ()
    return bool(set(map(name_key, names)) & set(map(name_key, right.split("|"))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=["development", "test"])
    with SPOTS.open(encoding="utf-8", newline="") as file:
        spots = list(csv.DictReader(file))[parser.parse_args().half == "test" :: 2]
    positions = [(float(spot["latitude"]), float(spot["longitude"])) for spot in spots]
    for step, batch in (("First look-up", [(52.52, 13.4)]), ("Every spot", positions), ("Again", positions)):
        memory, start = psutil.Process().memory_info().rss, time.process_time()
        places = [place_of(*position) for position in batch]
        seconds, grown = time.process_time() - start, psutil.Process().memory_info().rss - memory
        print(f"{step}: {1000 * seconds / len(batch):.2f} ms each, {grown / 2**20:.0f} MiB more")
    for link in LINKS:
        scored = [(spot, place) for spot, place in zip(spots, places, strict=True) if spot[link]]
        wrong = [(spot, place) for spot, place in scored if not agrees(getattr(place, link), spot[link])]
        print(f"{link}: {len(scored) - len(wrong)} of {len(scored)}")
        for spot, place in wrong:
            print(f"    {spot['spot']}: {getattr(place, link)}, not {spot[link]}")


if __name__ == "__main__":
    main()
