"""Which version of each analyser a library describes its photos with."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from annotate.codebook import Codebook, kind_of, read_codebooks
from annotate.errors import SightwordsError
from annotate.features.kinds import DEFAULT_FEATURES, FEATURE_SETS
from annotate.siglip.store import refuse_download
from indexer.analysers.analyser import Version, Wishes
from indexer.analysers.table import ANALYSERS
from indexer.catalog.store import FeatureStore
from indexer.records import IndexOptions, Progress


def choose_analysers(
    store: FeatureStore,
    setting: Callable[[str], Any],
    options: IndexOptions,
    successors: Mapping[str, Codebook],
    model_dir: Path | None,
    progress: Progress,
) -> dict[str, str]:
    """The key of each analyser that is switched on. The choice is kept, so that a change resumes.

    `successors` replace the library's codebooks of their kinds, unless the options give others.
    """
    before, active = store.chosen, store.active
    features = options.features or (kind_of(before["scene"]) if before else DEFAULT_FEATURES)
    if features not in FEATURE_SETS:
        raise SightwordsError(f'There is no feature set "{features}". Choose {" or ".join(FEATURE_SETS)}.')
    given = _read(Path(options.codebook)) if options.codebook else {}
    chosen: dict[str, str] = {}
    fresh: list[Version] = []
    for name, analyser in ANALYSERS.items():
        earlier = [keys[name] for keys in (before, active) if name in keys]
        choice = analyser.choose(Wishes(features, {**successors, **given}, earlier, chosen, setting))
        if isinstance(choice, Codebook):
            fresh.append(Version(name, choice.key, choice))
        if choice is not None:
            chosen[name] = choice if isinstance(choice, str) else choice.key
    if options.codebook and not {book.key for book in given.values()} & {*chosen.values()}:
        raise SightwordsError(
            f"{options.codebook} has words for {', '.join(given)}, and none for {features}."
        )
    if chosen != before:
        for version in fresh:  # first, so that a failed download leaves the choice open
            if not options.download:
                refuse_download(model_dir, version.codebook.model if version.codebook else None)
            ANALYSERS[version.analyser].prepare(version, model_dir, progress)
        store.choose(chosen, [version.codebook for version in fresh if version.codebook])
    return chosen


def _read(path: Path) -> dict[str, Codebook]:
    try:
        return read_codebooks(path.read_bytes())
    except OSError as error:
        raise SightwordsError(f"The codebook {path} cannot be read: {error.strerror}.") from error
