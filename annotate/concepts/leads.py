"""Whether a photo shows a phrase, judged against how well everyday words fit the same photo.

A cosine alone does not tell: a sharp photo of a ship fits "submarine" better than a poor one of a
submarine does. What tells is that "ship" and its like fit the first better still.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.phrases import shipped_phrases
from annotate.description import Description
from annotate.features.region_codes import region_embeddings

RIVALS = 20
"""The everyday phrases that fit a photo best."""
AVERAGE_WEIGHT = 0.8
KNOWN_WORD, DOUBT = 0.86, 0.5
"""A phrase loses this share of what its cosine with nonsense exceeds that by: it may be a typing error."""

USUAL_LIBRARY = 1000
SMALLEST_LIBRARY = 20
STEEP_RISE, SLOW_RISE = 0.005, 0.0015
"""Of a cut-off, as a library grows e times. More photos hold a nearer miss, but soon repeat themselves."""


@dataclass(frozen=True)
class Standard:
    """A lead is the phrase's cosine, less shares of its rivals' mean cosine and of a nonsense word's."""

    rivals: float
    nonsense: float
    regions: float
    """The weight of the best region's lead; the whole photo's has the rest."""
    alone: float
    """The lead that one photo needs, in a library of the usual size."""
    together: float
    """The mean lead that the likeliest photos need. A broad word fits many photos, but none well."""

    def leads(self, vector: Array, codebook: Codebook, descriptions: Sequence[Description]) -> Array:
        """For each photo, by how much the phrase with this unit vector beats everyday words."""
        shipped = shipped_phrases()
        direction = vector - self.nonsense * shipped.nonsense
        if not descriptions:
            return np.zeros(0, np.float32)
        # One product for all the photos, each a row for the whole and then its regions' rows.
        rows = [np.vstack([each.vector, region_embeddings(codebook, each)]) for each in descriptions]
        embeddings, starts = np.concatenate(rows), np.cumsum([0, *map(len, rows[:-1])])
        rivals = np.partition(embeddings @ shipped.everyday.T, -RIVALS)[:, -RIVALS:]
        lead = embeddings @ direction - self.rivals * rivals.mean(axis=1)
        whole = lead[starts]
        lead[starts] = -np.inf
        leads: Array = (1 - self.regions) * whole + self.regions * np.maximum.reduceat(lead, starts)
        return leads - DOUBT * max(float(vector @ shipped.nonsense) - KNOWN_WORD, 0)

    def cut_offs(self, library_size: int) -> tuple[float, float]:
        """`alone` and `together` for a library of this size."""
        growth = math.log(max(library_size, SMALLEST_LIBRARY) / USUAL_LIBRARY)
        alone = self.alone + growth * (STEEP_RISE if growth < 0 else SLOW_RISE)
        return alone, self.together + max(growth, 0) * STEEP_RISE


# A named thing may be a hat in a corner, while a description is of the whole photo.
NAME = Standard(rivals=0.4, nonsense=0.5, regions=0.6, alone=0.052, together=0.027)
DESCRIPTION = Standard(rivals=0.5, nonsense=0.0, regions=0.25, alone=0.05, together=0.05)
CONCEPT = replace(NAME, together=0.036)
"""Were a concept of the list common, the tagger would have found it."""


def rough_direction(vector: Array) -> Array:
    """Its product with an embedding is a lead over the average phrase: one pass ranks a whole library."""
    direction: Array = vector - AVERAGE_WEIGHT * shipped_phrases().average
    return direction
