"""Whether a photo shows a phrase, judged against how well everyday words fit the same photo.

A cosine alone does not tell: a sharp photo of a ship fits "submarine" better than a poor one of a
submarine does. What tells is that "ship" and its like fit the first better still.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.phrases import shipped_phrases
from annotate.description import Description
from annotate.features.region_codes import region_embeddings

RIVALS = 20
"""The everyday phrases that fit a photo best."""
RIVAL_WEIGHT, NONSENSE_WEIGHT = 0.4, 0.5
"""A lead is the phrase's cosine, less these shares of its rivals' mean cosine and of a nonsense word's."""
AVERAGE_WEIGHT = 0.8
KNOWN_WORD, DOUBT = 0.86, 0.5
"""A phrase whose cosine with nonsense is higher needs a lead greater by this share of the excess."""
RANKING_REGIONS = 0.25

USUAL_LIBRARY = 1000
SMALLEST_LIBRARY = 20
RISE_BELOW, RISE_ABOVE = 0.005, 0.0015
"""Of the cut-off, as a library grows e times: more photos hold a nearer miss, but soon repeat themselves."""


@dataclass(frozen=True)
class Standard:
    regions: float
    """The weight of the best region's lead; the whole photo's has the rest."""
    lead: float
    """What a photo needs, in a library of the usual size."""


# A named thing may be a hat in a corner, while a description is of the whole photo.
NAME = Standard(regions=0.6, lead=0.051)
DESCRIPTION = Standard(regions=0.25, lead=0.04)


@dataclass(frozen=True, eq=False)
class Leads:
    photo: Array
    region: Array
    """Of each photo's best region."""
    doubt: float
    """Above 0 for a phrase that the model hardly knows, such as a file name or a typing error."""

    def blended(self, regions: float = RANKING_REGIONS) -> Array:
        blend: Array = (1 - regions) * self.photo + regions * self.region
        return blend

    def convincing(self, standard: Standard, library_size: int) -> Array:
        growth = math.log(max(library_size, SMALLEST_LIBRARY) / USUAL_LIBRARY)
        cut = standard.lead + self.doubt + growth * (RISE_BELOW if growth < 0 else RISE_ABOVE)
        return self.blended(standard.regions) >= cut


def leads(vector: Array, codebook: Codebook, descriptions: Sequence[Description]) -> Leads:
    """By how much a phrase's unit vector beats everyday words, on each photo and in its best region."""
    shipped = shipped_phrases()
    photo, region = np.empty((2, len(descriptions)), np.float32)
    for number, description in enumerate(descriptions):
        embeddings = np.vstack([description.vector, region_embeddings(codebook, description)])
        rivals = np.partition(embeddings @ shipped.everyday.T, -RIVALS)[:, -RIVALS:]
        lead = embeddings @ (vector - NONSENSE_WEIGHT * shipped.nonsense) - RIVAL_WEIGHT * rivals.mean(axis=1)
        photo[number], region[number] = lead[0], lead[1:].max()
    return Leads(photo, region, DOUBT * max(float(vector @ shipped.nonsense) - KNOWN_WORD, 0))


def rough_direction(vector: Array) -> Array:
    """Its product with an embedding is a lead over the average phrase: one pass ranks a whole library."""
    direction: Array = vector - AVERAGE_WEIGHT * shipped_phrases().average
    return direction
