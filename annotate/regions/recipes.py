"""The ways to train region detectors, in one table."""

from dataclasses import dataclass

from annotate.regions.selection import Selector


@dataclass(frozen=True)
class DetectorRecipe:
    vectors: str
    """A key of `detectors.VECTORS`."""
    selector: Selector
    gamma: float
    """Of the RBF kernel, over the mean squared distance between regions. Lower tags more unknown things."""
    competes: bool
    """Whether concepts compete for regions: once to relabel the training photos, and again in detecting."""


RECIPES = {
    "tuned": DetectorRecipe("in context", Selector(), gamma=2.0, competes=True),
    "paper": DetectorRecipe("histogram", Selector(tuned=False), gamma=0.5, competes=False),
}
