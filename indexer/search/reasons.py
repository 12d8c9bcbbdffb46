"""Says why a photo matched, in a few words, and where."""

from collections.abc import Iterable, Sequence

from annotate.pooling import agreed_moments
from annotate.tag import SHOWN_SCORE, Box, Tag
from annotate.wording import forms, name_key, words
from indexer.catalog.store import Moments
from indexer.records import Line, Photo
from indexer.search.evaluation import QueryEvaluator, spans
from indexer.search.fields import FIELDS, TYPED_FIELDS
from indexer.search.tree import Exactly, Leaf, Node, Phrase, Plain, Within, leaves

TELLING_HINT = 0.3


class Reasons:
    def __init__(self, tree: Node, evaluation: QueryEvaluator) -> None:
        self._evaluation = evaluation
        self._leaves = {leaf: self._sought(leaf) for leaf in leaves(tree)}
        self._telling = [leaf for leaf in self._leaves if not _is_filter(leaf)]
        self.need_hints = any(isinstance(leaf, Plain) for leaf in self._leaves)

    def _sought(self, leaf: Leaf) -> tuple[set[str], set[str]]:
        """The tags' keys and the words that the leaf looks for."""
        if isinstance(leaf, Within | Exactly):
            return set(), set()
        run = words(leaf.text) if isinstance(leaf, Plain) else list(leaf.words)
        names = [" ".join(run)]
        if isinstance(leaf, Plain) and not self._evaluation.names_a_concept(names[0]):
            names = [" ".join(run[start:end]) for start, end in spans(run)]
            if plain_words := self._evaluation.plain_words:
                names += map(name_key, plain_words.subject(leaf.text).things)
        keys = {key for name in names for key in self._evaluation.tag_keys(name, loosely=True)}
        return keys, {form for word in run for form in forms(word)}

    def why(self, photo: Photo) -> str:
        return self._said(photo, self._leaves) or "in the library"

    def gist(self, photo: Photo) -> str | None:
        """Without the filters, which only repeat the query. None if it has no filter."""
        return self._said(photo, self._telling) if len(self._telling) < len(self._leaves) else None

    def _said(self, photo: Photo, asked: Iterable[Leaf]) -> str:
        reasons: list[str] = []
        for leaf in asked:
            if not self._evaluation.found[leaf][photo.id]:
                if (
                    isinstance(leaf, Plain)
                    and " " in leaf.text
                    and self._evaluation.text.passages(leaf, photo)
                ):
                    reasons += self._in_words(photo, leaf)  # the words that were not read
                continue
            if isinstance(leaf, Within | Exactly):
                field = TYPED_FIELDS[leaf.field]
                reasons.append(field.reason(photo) if field.reason else f"in its {field.label}")
            elif isinstance(leaf, Plain) and not self._evaluation.found_by_words[leaf][photo.id]:
                reasons += self._by_meaning(photo, leaf)
            else:
                reasons += self._in_words(photo, leaf)
        reasons += [f"reads “{line.text}”" for line in self._passages(photo)]
        return ", ".join(dict.fromkeys(filter(None, reasons)))

    def moments(self, photos: Sequence[Photo]) -> dict[int, tuple[float, ...]]:
        """For the videos that matched by what they show: the seconds at which they do, the best first."""
        videos = [photo for photo in photos if photo.kind == "video"]
        offers = {video.id: [[line.at for line in self._passages(video) if line.at]] for video in videos}
        for leaf in self._leaves:
            found, unplaced = self._evaluation.found[leaf], []
            for video in (each for each in videos if found[each.id]):
                tags = self._tags(video, leaf)
                if tagged := [tag.moments for tag in tags if tag.moments and self._tags_suffice(video, leaf)]:
                    offers[video.id] += map(list, tagged)
                elif isinstance(leaf, Plain) and (
                    tags or not self._evaluation.found_by_words[leaf][video.id]
                ):
                    unplaced += [] if offers[video.id][0] else [video.id]
            if unplaced and isinstance(leaf, Plain) and self._evaluation.plain_words:
                for by_video in self._evaluation.plain_words.moments(leaf.text, unplaced):
                    for video_id, seconds in by_video.items():
                        offers[video_id].append(list(seconds))
        return {video_id: agreed for video_id, own in offers.items() if (agreed := agreed_moments(own))}

    def _tags_suffice(self, photo: Photo, leaf: Leaf) -> bool:
        """The tag "wood" does not say when anyone is chopping it."""
        plain_words = self._evaluation.plain_words
        if not (isinstance(leaf, Plain) and plain_words and plain_words.subject(leaf.text).whole):
            return True
        whole = self._evaluation.tag_keys(name_key(leaf.text), loosely=True)
        return any(name_key(tag.name) in whole for tag in self._tags(photo, leaf))

    def boxes(self, photos: Sequence[Photo], at: Moments) -> dict[int, Box]:
        """By photo id: the line or the tag that matched, or else the part that fits the words best.

        A video's is in the frame that `at` gives.
        """
        lines = ((photo.id, line) for photo in photos for line in reversed(self._passages(photo)))
        boxes = {photo_id: line.box for photo_id, line in lines if line.at == at.get(photo_id)}
        for leaf in self._leaves:
            found, unplaced = self._evaluation.found[leaf], []
            for photo in (each for each in photos if found[each.id] and each.id not in boxes):
                tags = self._tags(photo, leaf)
                here = (tag for tag in tags if next(iter(tag.moments), None) == at.get(photo.id))
                if box := next((tag.box for tag in here if tag.box), None):
                    boxes[photo.id] = box
                elif isinstance(leaf, Plain) and (
                    tags or not self._evaluation.found_by_words[leaf][photo.id]
                ):
                    unplaced.append(photo.id)
            if unplaced and isinstance(leaf, Plain) and self._evaluation.plain_words:
                boxes |= self._evaluation.plain_words.boxes(leaf.text, unplaced, at)
        return boxes

    def _passages(self, photo: Photo) -> list[Line]:
        return [line for leaf in self._leaves for line in self._evaluation.text.passages(leaf, photo)]

    def _tags(self, photo: Photo, leaf: Leaf) -> list[Tag]:
        """Those that the leaf names."""
        if isinstance(leaf, Plain):
            tags = photo.tags + photo.hints
        else:
            tags = photo.tags if isinstance(leaf, Phrase) and leaf.field in (None, "tag") else ()
        keys = self._leaves[leaf][0]
        if len(named := [tag for tag in tags if name_key(tag.name) in keys]) < 2:
            return named
        # A faint hint of a kind says nothing beside a tag of the thing itself.
        return [tag for tag in named if tag.score >= min(named[0].score, TELLING_HINT)]

    def _by_meaning(self, photo: Photo, leaf: Plain) -> list[str]:
        plain_words = self._evaluation.plain_words
        is_things = plain_words and not plain_words.subject(leaf.text).whole
        return (_tag_reasons(self._tags(photo, leaf)) if is_things else []) or [f"looks like “{leaf.text}”"]

    def _in_words(self, photo: Photo, leaf: Plain | Phrase) -> list[str]:
        sought = self._leaves[leaf][1]
        field = leaf.field if isinstance(leaf, Phrase) else None
        prefixes = (leaf.words[-1],) if isinstance(leaf, Phrase) and leaf.prefix else ()

        def holds(text: str) -> bool:
            return any(word in sought or word.startswith(prefixes) for word in words(text))

        tags = photo.tags if field in (None, "tag") else ()
        reasons = _tag_reasons(self._tags(photo, leaf) or [tag for tag in tags if holds(tag.name)])
        if reasons and not (isinstance(leaf, Plain) and " " in leaf.text):
            return reasons
        for each in FIELDS:
            values = each.values(photo) if each.values and field in (None, each.name) else ()
            if any(value and holds(value) for value in values):
                reasons.append(f"in its {each.label}")
        return reasons


def _is_filter(leaf: Leaf) -> bool:
    """A tag is none: `tag:animal` finds a dog, which is worth saying."""
    return not isinstance(leaf, Plain) and leaf.field not in (None, "tag", "text")


def _tag_reasons(tags: Sequence[Tag]) -> list[str]:
    return [f"{'tagged' if tag.score >= SHOWN_SCORE else 'may show'} {tag.name}" for tag in tags]
