"""The place of each tag in a photo. A thing is placed by its windows, and background by its detector."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotate.arrays import Array
from annotate.codebook import Codebook
from annotate.concepts.locating import Locator
from annotate.concepts.second_look import with_all_windows
from annotate.description import Description
from annotate.regions.maps import box_of
from annotate.tag import Box

MASK_SHARE = 0.5
"""A region is in the mask if its margin is above 0 and this share of the best."""


class TagPlace(NamedTuple):
    box: Box | None = None
    regions: tuple[int, ...] = ()


class NetFits(NamedTuple):
    """Each concept's fit, less a share of its rivals'."""

    windows: Array
    """(windows and then close-ups, concepts)."""
    regions: Array


@dataclass(frozen=True, eq=False)
class Placer:
    """For one photo."""

    codebook: Codebook
    description: Description
    net_fits: NetFits | None
    """None without an image-text model."""
    region_margins: Array | None
    """(regions, detectors)."""

    def by_windows(self, concept: int) -> TagPlace | None:
        if not (self.net_fits and self.description.windows):
            return None
        box = self._locator.box(self.net_fits.windows[:, concept], self.net_fits.regions[:, concept])
        return TagPlace(box, self._locator.regions(box))

    def by_detector(self, detector: int) -> TagPlace:
        """Where only a window has a margin above 0, it is the best region."""
        assert self.region_margins is not None
        margins = self.region_margins[:, detector]
        found = margins >= min(MASK_SHARE * margins.max(), margins.max())
        return TagPlace(box_of(found[self.description.region_map]), tuple(np.flatnonzero(found).tolist()))

    @cached_property
    def _locator(self) -> Locator:
        return Locator(self.codebook, with_all_windows(self.description))
