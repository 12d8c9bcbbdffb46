"""The library's own tagger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from annotate.arrays import Array, unit_rows
from annotate.codebook import Codebook
from annotate.description import Description
from annotate.tag import SHOWN_SCORE, Tag


@dataclass(frozen=True, eq=False)
class LibraryTagger:
    codebook: Codebook
    names: tuple[str, ...]
    vectors: Array
    owners: Array

    def tag(self, descriptions: Sequence[Description]) -> list[list[Tag]]:
        vectors, tags = unit_rows(self.vectors), []
        for description in descriptions:
            odds = np.exp(100 * (vectors @ description.vector))
            chances = np.bincount(self.owners, odds / odds.sum())[: len(self.names)]
            sure = np.flatnonzero(chances >= SHOWN_SCORE)
            tags.append([Tag(self.names[number], float(chances[number]), "text") for number in sure])
        return tags

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return {"names": self.names}, {"vectors": self.vectors, "owners": self.owners}

    @classmethod
    def from_parts(cls, codebook: Codebook, header: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        return cls(codebook, tuple(header["names"]), arrays["vectors"], arrays["owners"])
