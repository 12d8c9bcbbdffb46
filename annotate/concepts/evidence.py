"""What the text model alone makes of a photo: how likely each concept is, and in which regions.

All phrases of the concept list compete for the photo and for each region, so a concept wins only where
nothing else fits better: a wolf is not a dog, although the word "dog" fits it well.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.concepts.concept_list import Concept, ConceptList
from annotate.concepts.phrases import Embed, phrase_vectors
from annotate.description import Description, first_regions
from annotate.features.region_codes import region_embeddings

PHOTO_SHARPNESS = 100
"""About the scale with which SigLIP was trained."""
REGION_SHARPNESS = 70
"""Regions are noisier than photos, and are believed less."""
SUBJECT_LEAK = 0.35
"""The sky behind a plane looks partly like a plane to the model. For background, that is taken away."""
STUFF_SHARPNESS = 115
"""Makes up for the length that is lost with it."""
BATCH = 64


@dataclass(frozen=True)
class Weights:
    """Log-odds are `regions` x log(the regions' claim) + `photo` x log(the photo's) + `offset`."""

    regions: float
    photo: float
    offset: float


# A thing is mostly what its photo is about. Background seldom is, so there the photo's word counts little.
WEIGHTS = {
    "thing": Weights(1.4, 0.7, 4.6),
    "stuff": Weights(1.8, 0.2, 4.4),
    "scene": Weights(1.2, 0.8, 3.9),
    "group": Weights(1.4, 1.2, 3.0),
}


@dataclass(frozen=True, eq=False)
class Evidence:
    odds: Array
    """(photos, concepts): the log-odds that the photo shows the concept."""
    shares: Array
    """(regions of all the photos, concepts) float16: the concept's share in each region's contest."""


@dataclass(frozen=True, eq=False)
class TextModel:
    concepts: ConceptList
    vectors: Array
    """int8, a row for each of `concepts.phrases`."""

    @classmethod
    def of(cls, concepts: ConceptList, embed: Embed) -> Self:
        return cls(concepts, phrase_vectors(concepts.phrases, embed))

    def evidence(self, codebook: Codebook, descriptions: Sequence[Description]) -> Evidence:
        starts = first_regions(descriptions)
        odds = np.empty((len(descriptions), len(self.concepts.names)), np.float32)
        shares = np.empty((starts[-1], len(self.concepts.names)), np.float16)
        for start in range(0, len(descriptions), BATCH):
            batch, end = descriptions[start : start + BATCH], min(start + BATCH, len(descriptions))
            odds[start:end], shares[starts[start] : starts[end]] = self._weigh(codebook, batch)
        return Evidence(odds, shares)

    def _weigh(self, codebook: Codebook, batch: Sequence[Description]) -> tuple[Array, Array]:
        starts = first_regions(batch)
        photos = np.array([each.vector for each in batch])
        regions = np.concatenate([region_embeddings(codebook, each) for each in batch])
        photo_fits, region_fits = self._unit_vectors @ photos.T, self._unit_vectors @ regions.T
        everything = range(len(self._members))
        whole = self._shares(PHOTO_SHARPNESS * photo_fits, everything)
        shares = self._shares(REGION_SHARPNESS * region_fits, everything)
        region_fits -= SUBJECT_LEAK * np.repeat(photo_fits, np.diff(starts), axis=1)
        shares[:, self._stuff] = self._shares(STUFF_SHARPNESS * region_fits, self._stuff)
        areas = np.concatenate(
            [np.bincount(each.region_map.ravel()) / each.region_map.size for each in batch]
        )
        # The root mean square over the photo's area: a small, sure region counts, and a large one more.
        squares = np.square(shares) * areas[:, None].astype(np.float32)
        claims = np.sqrt(np.add.reduceat(squares, starts[:-1]))
        by_regions, by_photo, offset = self._weights
        return by_regions * np.log(claims + 1e-9) + by_photo * np.log(whole + 1e-9) + offset, shares

    def _shares(self, fits: Array, columns: Sequence[int]) -> Array:
        """A softmax down (phrases, n) fits, summed over each concept and its kinds: (n, columns)."""
        powers = np.exp(fits)
        totals = np.array([powers[self._members[column]].sum(axis=0) for column in columns], np.float32)
        shares: Array = (totals.reshape(-1, fits.shape[1]) / powers.sum(axis=0)).T
        return shares

    @cached_property
    def _stuff(self) -> list[int]:
        concepts = self.concepts
        return [
            column for column, name in enumerate(concepts.names) if concepts.by_name[name].kind == "stuff"
        ]

    @cached_property
    def _unit_vectors(self) -> Array:
        return unit_rows(self.vectors)

    @cached_property
    def _members(self) -> list[Array]:
        concepts = self.concepts
        rows = {phrase: row for row, phrase in enumerate(concepts.phrases)}
        families = ((name, *concepts.descendants(name)) for name in concepts.names)
        return [
            np.unique([rows[phrase] for name in family for phrase in concepts.by_name[name].phrases])
            for family in families
        ]

    @cached_property
    def _weights(self) -> Array:
        rows = [WEIGHTS[self.concepts.by_name[name].kind] for name in self.concepts.names]
        return np.array([(row.regions, row.photo, row.offset) for row in rows], np.float32).reshape(-1, 3).T

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        rows = [[each.name, each.kind, each.parents, each.looks] for each in self.concepts.all]
        return {"concepts": rows}, {"vectors": self.vectors}

    @classmethod
    def from_parts(cls, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        concepts = ConceptList(
            Concept(str(name), kind, tuple(parents), looks=tuple(looks))
            for name, kind, parents, looks in header["concepts"]
        )
        model = cls(concepts, arrays["vectors"])
        if len(model.vectors) != len(concepts.phrases) or len(model._members) != model._weights.shape[1]:
            raise ValueError("the vectors are not those of these concepts")
        return model
