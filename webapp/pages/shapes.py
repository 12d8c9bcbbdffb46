"""Regions of a photo as SVG paths, in the photo's pixels."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from annotate.errors import NotFoundError
from annotate.regions.outlines import Polygon, outlines
from annotate.tag import Box
from indexer.records import Photo
from webapp.context import current_library


@dataclass(frozen=True)
class TagShape:
    name: str
    path: str


def tag_shapes(photo: Photo) -> list[TagShape]:
    """In drawing order: the smallest last, so that each can be pointed at, and the surest of equals."""
    if photo.kind == "video":
        return []
    located = [(tag, tag.box) for tag in reversed(photo.tags) if tag.box]
    located.sort(key=lambda pair: -pair[1][2] * pair[1][3])
    region_map = None
    if any(tag.regions for tag, _ in located):
        with suppress(NotFoundError):  # until it has been described again, boxes stand in for regions
            region_map = current_library().photos.region_map(photo.id)

    def polygons(regions: Sequence[int], box: Box) -> Sequence[Polygon]:
        return outlines(region_map, regions) if region_map is not None and regions else [corners(box)]

    return [TagShape(tag.name, _path(photo, polygons(tag.regions, box))) for tag, box in located]


def region_paths(photo: Photo) -> dict[int, str]:
    """By region number."""
    region_map = current_library().photos.region_map(photo.id)
    return {
        region: _path(photo, outlines(region_map, [region]))
        for region in sorted(set(region_map.ravel().tolist()))
    }


def corners(box: Box) -> Polygon:
    x, y, width, height = box
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def _path(photo: Photo, polygons: Sequence[Polygon]) -> str:
    return "".join(
        "M" + " ".join(f"{x * photo.width:.1f},{y * photo.height:.1f}" for x, y in polygon) + "Z"
        for polygon in polygons
    )
