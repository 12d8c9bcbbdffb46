"""Libraries of photos that have metadata and tags but no pictures."""

import hashlib

from indexer.catalog.identities import Identity
from indexer.library import Library


def described_library(home, photos):
    """`photos` gives the Metadata of each path. Their ids count from 1."""
    library = Library(home / "library")
    (home / "all").mkdir()
    folder_id = library.folders.add(home / "all")
    with library.catalog.write():
        for path, metadata in photos.items():
            photo_id = library.identities.save(None, Identity(hashlib.md5(path.encode()).digest(), 1, 1, 1))
            library.files.link((folder_id, path.encode()), photo_id, (1, 1, 0), metadata)
    library.keywords.sync()
    return library
