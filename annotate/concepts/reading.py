"""What the image-text model alone sees of each concept in a photo: the cues of `chances.py`.

The phrases of the concept list and the shipped ones compete for each window, never for the whole photo alone.
So a wolf is not taken for a dog, and yet a cup does not have to beat the table that it stands on.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.concepts.chances import SHARPNESS, Cues, directions
from annotate.concepts.concept_list import Concept, ConceptList, as_commonplace_as_shipped, read_concept_list
from annotate.concepts.second_look import close_up_cues
from annotate.description import Description, Windows, first_regions
from annotate.features.phrases import Embed, phrase_vectors, shipped_phrases
from annotate.features.region_codes import region_embeddings
from annotate.features.windows import WindowCoder, parts_of, window_coder
from annotate.siglip.models import ImageTextModel

SUBJECT_LEAK = 0.35
"""The sky behind a plane looks partly like a plane to the model. This much of the photo is taken away."""
REGION_SHARPNESS = 115
"""Higher than that of windows, to make up for the length that is lost with it."""
RIVAL_SHARE = 0.7
"""The hand that holds a racket fits "racket" well, but "hand" better."""
SEVERAL_WINDOWS = 4
BATCH = 64


@dataclass(frozen=True, eq=False)
class ConceptReading:
    """Of a few photos, since it takes 200 KB for each."""

    cues: dict[str, Array]
    """Each is (photos, concepts)."""
    windows: Sequence[Array]
    """For each photo, the embeddings of its windows."""
    net_window_fits: Sequence[Array]
    """For each photo, (windows, concepts): the concept's fit, less a share of its rivals'."""
    best_windows: Array
    """(photos, concepts): the number of the window that the concept fits best."""


@dataclass(frozen=True, eq=False)
class ConceptReader:
    model: ImageTextModel
    concepts: ConceptList
    vectors: Array
    """int8, a row for each of `concepts.phrases`."""

    @classmethod
    def of(cls, model: ImageTextModel, concepts: ConceptList, embed: Embed) -> Self:
        return cls(model, concepts, phrase_vectors(model, concepts.phrases, embed))

    def read(self, codebook: Codebook, descriptions: Sequence[Description]) -> ConceptReading:
        photos = np.array([each.vector for each in descriptions])
        windows = [parts_of(codebook, each)[0] for each in descriptions]
        starts = np.cumsum([0, *map(len, windows)])
        photo_fits, photo_rivals = self._contest(photos, SHARPNESS)
        if coder := window_coder(codebook):
            codes = np.concatenate([each.windows.codes for each in descriptions])
            all_fits, all_rivals = self._contest_of_codes(coder, codes)
        else:
            all_fits, all_rivals = self._contest(np.concatenate(windows), SHARPNESS)
        window_fits = np.split(all_fits, starts[1:-1])
        best = np.array([fits.argmax(axis=0) for fits in window_fits])
        several = np.array([np.sort(fits, axis=0)[-SEVERAL_WINDOWS:].mean(axis=0) for fits in window_fits])
        rows = best + starts[:-1, None]
        scenes = self._of_kind("scene")
        cues = {
            # A scene is the whole photo's, so there the photo stands in for its best window.
            "window": np.where(scenes, photo_fits, np.take_along_axis(all_fits, rows, axis=0)),
            "windows": np.where(scenes, photo_fits, several),
            "window_rivals": np.where(scenes, photo_rivals, all_rivals[rows, 0]),
            "photo": photo_fits,
            "photo_rivals": photo_rivals,
            **self._listed_cues,
        }
        whole = {name: np.broadcast_to(cue, best.shape) for name, cue in cues.items()}
        net_fits = np.split(all_fits - RIVAL_SHARE * all_rivals, starts[1:-1])
        return ConceptReading(whole, windows, net_fits, best)

    def read_close_ups(self, codebook: Codebook, close_ups: Windows, first: Cues) -> tuple[Cues, Array]:
        """Of one photo, given its `first_look`: each concept's cues, and the close-ups' net fits."""
        coder = window_coder(codebook)
        assert coder
        fits, rivals = self._contest_of_codes(coder, close_ups.codes)
        return close_up_cues(first, fits, rivals[fits.argmax(axis=0), 0]), fits - RIVAL_SHARE * rivals

    def net_region_fits(self, codebook: Codebook, descriptions: Sequence[Description]) -> list[Array]:
        """As `ConceptReading.net_window_fits`, for regions."""
        regions = np.concatenate([region_embeddings(codebook, each) for each in descriptions])
        fits, rivals = self._contest(regions, SHARPNESS)
        return np.split(fits - RIVAL_SHARE * rivals, first_regions(descriptions)[1:-1])

    def region_shares(self, codebook: Codebook, descriptions: Sequence[Description]) -> Array:
        """(regions of all the photos, concepts): the concept's share of a softmax over all phrases."""
        regions = [region_embeddings(codebook, each) - SUBJECT_LEAK * each.vector for each in descriptions]
        fits, rivals = self._contest(np.concatenate(regions), REGION_SHARPNESS)
        shares: Array = np.exp(REGION_SHARPNESS * (fits - rivals))
        return shares

    def _contest(self, embeddings: Array, sharpness: float) -> tuple[Array, Array]:
        """Soft maxima of the fits: (n, concepts) over each concept's phrases, and (n, 1) over all phrases."""
        return self._soft_maxima(self._directions @ embeddings.T, sharpness)

    def _contest_of_codes(self, coder: WindowCoder, codes: Array) -> tuple[Array, Array]:
        """As `_contest` of the windows' embeddings. A code has a third of their dimensions."""
        return self._soft_maxima(self._products_with_phrases(coder)(codes).T, SHARPNESS)

    @cached_property
    def _products_with_phrases(self) -> Callable[[WindowCoder], Callable[[Array], Array]]:
        phrases = self._directions
        return cache(lambda coder: coder.products_with(phrases))

    def _soft_maxima(self, fits: Array, sharpness: float) -> tuple[Array, Array]:
        powers = np.multiply(fits, np.float32(sharpness), order="C")
        np.exp(powers, out=powers)
        everything = powers.sum(axis=0)[:, None] + np.float32(1e-30)
        by_concept = self._members @ powers[: len(self.vectors)]
        return np.log(by_concept).T / sharpness, np.log(everything) / sharpness

    @cached_property
    def _listed_cues(self) -> dict[str, Array]:
        """What the list says of each concept, whatever the photo."""
        commonplace = np.array([concept.commonplace for concept in self._tagged])
        cues = {
            "breadth": np.log(self._members.sum(axis=1)),
            "background": self._of_kind("stuff"),
            "commonplace": commonplace > 0,
            "very_commonplace": commonplace > 1,
        }
        return {name: cue.astype(np.float32) for name, cue in cues.items()}

    @cached_property
    def are_things(self) -> Array:
        return np.array([concept.is_thing for concept in self._tagged], bool)

    def _of_kind(self, kind: str) -> Array:
        return np.array([concept.kind == kind for concept in self._tagged], bool)

    @cached_property
    def _tagged(self) -> list[Concept]:
        """One for each column."""
        return [self.concepts.by_name[name] for name in self.concepts.names]

    @cached_property
    def _directions(self) -> Array:
        return directions(self.model, unit_rows(np.vstack([self.vectors, self._unlisted_rivals()])))

    def _unlisted_rivals(self) -> Array:
        """The shipped phrases that a library's own list lacks. With few rivals, a concept wins every window.

        The looks and kinds of a listed concept are no rivals of it, or "animal" would lose to "dog".
        """
        shipped = shipped_phrases(self.model)
        unlisted = shipped.rows.keys() - map(str.lower, self.concepts.phrases)
        if unlisted:
            usual = read_concept_list()
            kinds = {kind for name in self.concepts.names for kind in usual.covered(name)}
            unlisted -= {phrase for kind in kinds for phrase in usual.by_name[kind].phrases}
        return shipped.vectors[[row for phrase, row in shipped.rows.items() if phrase in unlisted]]

    @cached_property
    def _members(self) -> csr_array:
        """(concepts, phrases): 1 for the phrases of a concept and of every kind of it."""
        concepts = self.concepts
        columns = {phrase: column for column, phrase in enumerate(concepts.phrases)}
        members = np.zeros((len(concepts.names), len(columns)), bool)
        for row, name in enumerate(concepts.names):
            for kind in (name, *concepts.descendants(name)):
                members[row, [columns[phrase] for phrase in concepts.by_name[kind].phrases]] = True
        return csr_array(members, dtype=np.float32)

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        rows = [
            [each.name, each.kind, each.parents, each.looks, each.commonplace] for each in self.concepts.all
        ]
        return {"concepts": rows}, {"vectors": self.vectors}

    @classmethod
    def from_parts(
        cls, model: ImageTextModel, header: Mapping[str, Any], arrays: Mapping[str, Array]
    ) -> Self:
        concepts = [
            Concept(str(name), kind, tuple(parents), (), tuple(looks), *map(int, later[:1]))
            for name, kind, parents, looks, *later in header["concepts"]
        ]
        if any(len(row) == 4 for row in header["concepts"]):  # release 0.1.0 stored no `commonplace`
            concepts = as_commonplace_as_shipped(concepts)
        reader = cls(model, ConceptList(concepts), arrays["vectors"])
        if reader._members.shape[1] != len(reader.vectors):
            raise ValueError("the vectors are not those of these concepts")
        return reader
