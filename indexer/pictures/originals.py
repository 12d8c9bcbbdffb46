"""Reads a photo's own pixels. Another picture may have been put at its path since the last scan."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from annotate.arrays import Pixels
from annotate.errors import NotFoundError, SightwordsError
from indexer.catalog.clips import Clips
from indexer.catalog.files import FileRow, Files
from indexer.catalog.folders import Folders
from indexer.catalog.identities import Identities, KnownPhoto
from indexer.catalog.photos import Photos
from indexer.files.content import content_of, held
from indexer.pictures.thumbnail_cache import ThumbnailCache


def is_untouched(file: FileRow) -> bool:
    """Whether it has the size and time that it was indexed with."""
    with suppress(OSError):
        status = Path(file.path).stat()
        return (status.st_size, status.st_mtime_ns) == file.stamp[:2]
    return False


class Pictures:
    def __init__(
        self,
        photos: Photos,
        identities: Identities,
        files: Files,
        folders: Folders,
        thumbnails: ThumbnailCache,
        follows_links: Callable[[], bool],
        clips: Clips,
        seconds: Callable[[int], Sequence[float]],
    ) -> None:
        """`seconds` gives those of a video's chosen frames, the cover first."""
        self._clips, self._seconds = clips, seconds
        self._photos, self._identities, self._files, self._folders = photos, identities, files, folders
        self._thumbnails, self._follows_links = thumbnails, follows_links

    def reachable(self, photo_id: int) -> Iterator[FileRow]:
        """The files that are there now, less any that has become a link out of the library's folders."""
        return self._reachable(self._files.of(photo_id))

    def _reachable(self, rows: Sequence[FileRow]) -> Iterator[FileRow]:
        roots = [root.resolve() for root in self._folders.roots().values()]
        for row in rows:
            path = Path(row.path)
            readable = os.access(path, os.R_OK) and path.is_file()
            if readable and (self._follows_links() or any(map(path.resolve().is_relative_to, roots))):
                yield row

    def verified_paths(self, photo_id: int) -> list[Path]:
        """The files whose content is still the photo's."""
        return [path for path, _ in self._verified(self._known(photo_id))]

    def unchanged_paths(self, photo_id: int) -> list[Path]:
        """As `verified_paths`, but quick: a file with the size and time that were indexed is not read."""
        unchanged = []
        for row in self._files.of(photo_id):
            with suppress(OSError):
                status = Path(row.path).stat()
                if (status.st_size, status.st_mtime_ns) != row.stamp[:2]:
                    return self.verified_paths(photo_id)
                unchanged.append(Path(row.path))
        return unchanged

    def original(self, photo_id: int) -> Path:
        return self._first(self._known(photo_id))[0]

    def clip(self, photo_id: int) -> Path:
        """The file beside a Live Photo's still."""
        for row in filter(is_untouched, self._reachable(self._clips.of(photo_id))):
            return Path(row.path)
        raise NotFoundError(f"The clip of photo {photo_id} cannot be reached, or has changed.")

    def pixels(self, photo_id: int, side: int | None = None, at: float | None = None) -> Pixels:
        """Upright, and by default at the working size. Of a video, the frame at that second or its cover."""
        from indexer.files.decoding import WORKING_SIDE, decode

        photo = self._known(photo_id)
        if photo.duration is not None:
            from indexer.files.video.seeking import picture_at

            second = next(iter(self._seconds(photo_id)), 0) if at is None else min(at, photo.duration)
            return picture_at(self._first(photo)[0], second, photo.duration, side or WORKING_SIDE)
        return decode(self._first(photo)[1], side or WORKING_SIDE, photo.orientation).pixels

    def thumbnail(self, photo_id: int, at: float | None = None) -> bytes:
        """Made again from the original if it has been deleted or damaged.

        `at` gives that of a video's nearest chosen frame.
        """
        content = self._content(photo_id)
        if at is not None:
            if jpeg := self._thumbnails.read(content, at):
                return jpeg
            distances = {second: abs(second - at) for second in self._seconds(photo_id)}
            at = min(distances, key=distances.__getitem__, default=None)
        if (jpeg := self._thumbnails.read(content, at)) is None:
            from indexer.files.thumbnails import encode_thumbnail

            jpeg = encode_thumbnail(self.pixels(photo_id, at=at))
            with suppress(OSError):  # on a full disk it is served all the same
                self._thumbnails.keep(content, jpeg, at)
        return jpeg

    def resized(
        self, photo_id: int, taken: str | None = None, at: float | None = None, side: int | None = None
    ) -> bytes:
        """A large JPEG that any program shows. Of metadata it has only the date that is given."""
        from indexer.files.thumbnails import PREVIEW_QUALITY, PREVIEW_SIDE, encode_jpeg

        return encode_jpeg(self.pixels(photo_id, side or PREVIEW_SIDE, at), PREVIEW_QUALITY, taken)

    def preview(self, photo_id: int, at: float | None = None, side: int | None = None) -> bytes:
        """The resized copy, or the thumbnail while the original cannot be read."""
        try:
            return self.resized(photo_id, at=at, side=side)
        except SightwordsError:
            return self.thumbnail(photo_id, at)

    def _content(self, photo_id: int) -> bytes:
        for content in self._photos.contents([photo_id]).values():
            return content
        raise NotFoundError(f"The library has no photo {photo_id}.")

    def _known(self, photo_id: int) -> KnownPhoto:
        self._content(photo_id)
        return self._identities.get(photo_id)

    def _first(self, photo: KnownPhoto) -> tuple[Path, Path | bytes]:
        for found in self._verified(photo):
            return found
        raise NotFoundError(
            f"The file of photo {photo.id} cannot be reached. Its drive may be offline, "
            "or it has changed since it was indexed."
        )

    def _verified(self, photo: KnownPhoto) -> Iterator[tuple[Path, Path | bytes]]:
        """Each such file's path, and what to decode."""
        for row in self.reachable(photo.id):
            with suppress(OSError):
                path = Path(row.path)
                status = path.stat()
                if status.st_size != photo.identity.size:
                    continue
                source = held(path) if photo.duration is None else path
                # Hashing a video or a huge photo at each request would take seconds, so its time is trusted.
                untouched = isinstance(source, Path) and status.st_mtime_ns == row.stamp[1]
                if untouched or content_of(source) == photo.identity.content:
                    yield path, source
