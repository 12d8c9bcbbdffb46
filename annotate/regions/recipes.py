"""The ways to train region detectors, in one table."""

from dataclasses import dataclass

from annotate.regions.selection import Selector


@dataclass(frozen=True)
class DetectorRecipe:
    vectors: str
    """A key of `detectors.VECTORS`."""
    selector: Selector
    gamma: float
    """The kernel's gamma times the mean squared distance between regions. A lower one tags more freely."""
    competes: bool
    """Whether concepts compete for regions: once to relabel the training photos, and again in detecting."""


RECIPES = {
    "tuned": DetectorRecipe("in context", Selector(), gamma=2.0, competes=True),
    "paper": DetectorRecipe("histogram", Selector(tuned=False), gamma=0.5, competes=False),
}
