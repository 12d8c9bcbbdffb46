"""Says, in a few words, why a photo matched."""

from annotate.tag import SHOWN_SCORE
from annotate.wording import forms, name_key, words
from indexer.records import Photo
from indexer.search.evaluation import QueryEvaluator, spans
from indexer.search.fields import FIELDS, TYPED_FIELDS
from indexer.search.tree import Exactly, Leaf, Node, Phrase, Plain, Within, leaves


class Reasons:
    def __init__(self, tree: Node, evaluation: QueryEvaluator) -> None:
        self._evaluation = evaluation
        self._leaves = {leaf: self._sought(leaf) for leaf in leaves(tree)}

    def _sought(self, leaf: Leaf) -> tuple[set[str], set[str]]:
        """The tags' keys and the words that the leaf looks for."""
        if isinstance(leaf, Within | Exactly):
            return set(), set()
        run = words(leaf.text) if isinstance(leaf, Plain) else list(leaf.words)
        stretches = spans(run) if isinstance(leaf, Plain) else [(0, len(run))]
        keys = {
            key
            for start, end in stretches
            for key in self._evaluation.tag_keys(" ".join(run[start:end]), loosely=True)
        }
        return keys, {form for word in run for form in forms(word)}

    def why(self, photo: Photo) -> str:
        reasons: list[str] = []
        for leaf in self._leaves:
            if not self._evaluation.found[leaf][photo.id]:
                continue
            if isinstance(leaf, Within | Exactly):
                field = TYPED_FIELDS[leaf.field]
                reasons.append(field.reason(photo) if field.reason else f"in its {field.label}")
            elif isinstance(leaf, Plain) and not self._evaluation.found_by_words[leaf][photo.id]:
                reasons.append(f"looks like “{leaf.text}”")
            else:
                reasons += self._in_words(photo, leaf)
        return ", ".join(dict.fromkeys(reasons)) or "in the library"

    def _in_words(self, photo: Photo, leaf: Plain | Phrase) -> list[str]:
        keys, sought = self._leaves[leaf]
        field = leaf.field if isinstance(leaf, Phrase) else None
        prefixes = (leaf.words[-1],) if isinstance(leaf, Phrase) and leaf.prefix else ()

        def holds(text: str) -> bool:
            return any(word in sought or word.startswith(prefixes) for word in words(text))

        tags = (
            (photo.tags + photo.hints if isinstance(leaf, Plain) else photo.tags)
            if field in (None, "tag")
            else ()
        )
        matched = [tag for tag in tags if name_key(tag.name) in keys] or [
            tag for tag in tags if holds(tag.name)
        ]
        reasons = [f"{'tagged' if tag.score >= SHOWN_SCORE else 'may show'} {tag.name}" for tag in matched]
        if reasons and not (isinstance(leaf, Plain) and " " in leaf.text):
            return reasons
        for each in FIELDS:
            values = each.values(photo) if each.values and field in (None, each.name) else ()
            if any(value and holds(value) for value in values):
                reasons.append(f"in its {each.label}")
        return reasons
