"""Which codebooks a library describes its photos with."""

from pathlib import Path
from typing import TYPE_CHECKING

from annotate.codebook import Codebook, kind_of, read_codebooks, shipped_codebook
from annotate.errors import SightwordsError
from annotate.features.kinds import DEFAULT_FEATURES, FEATURE_SETS
from indexer.records import IndexOptions, Progress

if TYPE_CHECKING:
    from indexer.library import Library


def choose_codebooks(library: "Library", options: IndexOptions, progress: Progress) -> list[str]:
    """The keys of the feature set's codebook and the keypoints'. The choice is kept, so a change resumes."""
    store = library.store
    chosen: list[str] = library.catalog.setting("chosen_codebooks", [])
    features = options.features or (kind_of(chosen[0]) if chosen else DEFAULT_FEATURES)
    if features not in FEATURE_SETS:
        raise SightwordsError(f'There is no feature set "{features}". Choose {" or ".join(FEATURE_SETS)}.')
    kinds = (features, "keypoints")
    given = _read(Path(options.codebook)) if options.codebook else {}
    if options.codebook and not given.keys() & kinds:
        raise SightwordsError(
            f"{options.codebook} has words for {', '.join(given)}, and none for {features}."
        )
    have = {kind_of(key): key for key in (*store.keys, *chosen)}
    fresh = [given.get(kind) or shipped_codebook(kind) for kind in kinds if kind in given or kind not in have]
    have |= {codebook.kind: codebook.key for codebook in fresh}
    wanted = [have[kind] for kind in kinds]
    if wanted != chosen:
        if features == "full":  # first, so that a failed download leaves the choice open
            library.prepare_model(progress)
        with library.catalog.write():
            for codebook in fresh:
                store.keep_codebook(codebook)
            library.catalog.set_setting("chosen_codebooks", wanted)
    return wanted


def _read(path: Path) -> dict[str, Codebook]:
    try:
        return read_codebooks(path.read_bytes())
    except OSError as error:
        raise SightwordsError(f"The codebook {path} cannot be read: {error.strerror}.") from error
