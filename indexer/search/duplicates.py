"""Groups of copies: hashes propose pairs, miniatures sift them, and thumbnails decide. Nothing is deleted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from annotate.arrays import Array, Pixels
from annotate.errors import SightwordsError
from annotate.matching.copies import miniature_distances, near_pairs, same_picture, same_shape
from annotate.matching.miniature import MINIATURE_BYTES
from indexer.catalog.files import Files
from indexer.catalog.photos import Photos
from indexer.catalog.store import FeatureStore
from indexer.files.decoding import decode
from indexer.indexes.postings import KeypointIndex
from indexer.indexes.visual_indexes import VisualIndexes
from indexer.pictures.originals import Pictures
from indexer.records import Photo
from indexer.search.by_example.example import stored_keypoints
from indexer.search.by_example.records import Copy, CopyKind, DuplicateGroup

AT_ONCE = 4096
RIVALS = 4
"""A photo is compared with this many groups at most, so a thousand like screenshots take linear time."""
UNSEEN_DISTANCE = 0.25
"""Without a thumbnail or an original to look at, miniatures must be this close."""

_known: WeakKeyDictionary[KeypointIndex, tuple[bytes, list[list[int]]]] = WeakKeyDictionary()
"""The groups last found in an index, and the photos that were visible then."""


def find_duplicates(
    visible: Array,
    store: FeatureStore,
    catalog: Photos,
    files: Files,
    pictures: Pictures,
    visual: VisualIndexes,
) -> list[DuplicateGroup]:
    """Among the photos of a mask. The groups that waste the most space come first."""
    if not visible.any():
        return []
    index, state = visual.keypoint_index(), np.packbits(visible).tobytes()
    if index not in _known or _known[index][0] != state:
        _known[index] = state, list(_same_pictures(store, catalog, pictures, *index.hashes(visible)))
    groups = _known[index][1]
    grouped = {photo_id for group in groups for photo_id in group}
    groups = groups + [[photo_id] for photo_id in files.photos_with_copies() if photo_id not in grouped]
    everyone = catalog.many(photo_id for group in groups for photo_id in group)
    photos = {photo.id: photo for photo in everyone if not photo.hidden}
    members = ([photos[photo_id] for photo_id in group if photo_id in photos] for group in groups)
    found = [_group(each) for each in members if sum(len(photo.paths) for photo in each) > 1]
    return sorted(found, key=lambda group: (-group.spare_bytes, group.best))


def _quality(photo: Photo) -> tuple[int, bool, int, int]:
    """Saving again often drops the camera's metadata, and may make a larger file of no better pixels."""
    return photo.width * photo.height, bool(photo.metadata.camera or photo.taken), photo.size, -photo.id


def _group(photos: Sequence[Photo]) -> DuplicateGroup:
    best, *others = sorted(photos, key=_quality, reverse=True)
    # Copying adds to a name, as in "IMG_1 (1).jpg", so the shortest is likeliest to be the first.
    kept, *spare = sorted(best.paths, key=len)
    copies = [Copy(best, kept, "best"), *(Copy(best, path, "exact") for path in spare)]
    for photo in others:
        kind: CopyKind = "re-saved" if (photo.width, photo.height) == (best.width, best.height) else "resized"
        copies += [Copy(photo, path, kind) for path in photo.paths]
    return DuplicateGroup(kept, tuple(copies), sum(copy.photo.size for copy in copies[1:]))


def _same_pictures(
    store: FeatureStore, catalog: Photos, pictures: Pictures, ids: Array, hashes: Array
) -> Iterator[list[int]]:
    places, pairs = np.unique(near_pairs(hashes), return_inverse=True)
    if not len(places):
        return
    ids, miniatures = ids[places].tolist(), np.zeros((len(places), MINIATURE_BYTES), np.uint8)
    rows = {photo_id: row for row, photo_id in enumerate(ids)}
    for start in range(0, len(ids), AT_ONCE):
        for photo_id, keypoints in stored_keypoints(store, ids[start : start + AT_ONCE]).items():
            miniatures[rows[photo_id]] = keypoints.miniature
    parts = np.array_split(pairs, 1 + len(pairs) // AT_ONCE)
    alike = np.concatenate([part[miniature_distances(*miniatures[part.T]) <= 1] for part in parts])
    graph = coo_array((np.ones(len(alike), bool), tuple(alike.T)), shape=(len(ids), len(ids)))
    labels = connected_components(graph, directed=False)[1]
    linked = defaultdict(list)
    for photo in catalog.many(ids[row] for row in np.unique(alike)):
        linked[labels[rows[photo.id]]].append(photo)
    for photos in linked.values():
        photos.sort(key=_quality, reverse=True)
        yield from _divided(pictures, photos, miniatures[[rows[photo.id] for photo in photos]])


def _divided(pictures: Pictures, photos: Sequence[Photo], miniatures: Array) -> list[list[int]]:
    """Each photo joins a group only if it is a copy of that group's best, so a slow pan is not chained up."""

    @lru_cache(4 * RIVALS)
    def thumbnail(place: int) -> Pixels | None:
        try:
            return decode(pictures.thumbnail(photos[place].id)).pixels
        except SightwordsError:
            return None

    def is_copy(place: int, best: int, distance: float) -> bool:
        shapes = [(photos[each].width, photos[each].height) for each in (place, best)]
        if distance > 1 or not same_shape(*shapes):
            return False
        one, other = thumbnail(place), thumbnail(best)
        return distance <= UNSEEN_DISTANCE if one is None or other is None else same_picture(one, other)

    groups: dict[int, list[int]] = {}
    for place, photo in enumerate(photos):
        bests = list(groups)[-AT_ONCE:]
        distances = miniature_distances(miniatures[bests], miniatures[place])
        rivals = (
            each for each in np.argsort(distances)[:RIVALS] if is_copy(place, bests[each], distances[each])
        )
        groups.setdefault(next((bests[each] for each in rivals), place), []).append(photo.id)
    return [group for group in groups.values() if len(group) > 1]
