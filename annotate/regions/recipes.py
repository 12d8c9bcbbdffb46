"""The ways to train region detectors, in one table."""

from dataclasses import dataclass

from annotate.regions.selection import Selector


@dataclass(frozen=True)
class Recipe:
    vectors: str
    """A key of `detectors.VECTORS`."""
    selector: Selector
    competes: bool
    """Whether concepts compete for regions: once to relabel the training photos, and again in detecting."""


RECIPES = {
    "tuned": Recipe("in context", Selector(), competes=True),
    "paper": Recipe("histogram", Selector(tuned=False), competes=False),
}
