"""The ways to train an annotator, in one table. Importing this loads nothing heavy."""

from dataclasses import dataclass

DEFAULT_RECIPE = "tuned"


@dataclass(frozen=True)
class AnnotatorRecipe:
    name: str
    words: str | None
    """The kind of visual word to learn from the training photos. With None it uses the feature set's."""
    vectors: str
    """A key of `photo_vectors.VECTORS`."""
    pairwise: bool
    """One SVM for each pair of classes, rather than one for each class against the rest."""
    costs: tuple[float, ...]
    gammas: tuple[float, ...]
    """The grid that cross-validation searches. A gamma of 0 is a linear SVM."""
    folds: int
    background_negatives: bool = False
    """Whether shipped vectors of ordinary photos are added to the negatives."""
    missed: float = 0.0
    """The share of a class's photos, the least typical, that may go untagged to keep look-alikes out."""


PAPER = AnnotatorRecipe(
    "paper", "dog", "histogram", True, (2, 8, 32, 512), (0.125, 0.5, 2, 8), 5, missed=0.045
)
TUNED = AnnotatorRecipe(
    "tuned", None, "pooled", False, (10,), (0.5,), 5, background_negatives=True, missed=0.045
)
"""Its vectors have unit length, and accuracy is flat for costs of 2 to 100, so it needs no search."""
LIBRARY = AnnotatorRecipe("library", None, "pooled", False, (1,), (0,), 3)
"""For the hundreds of weakly labelled concepts that a library learns by itself, in seconds."""

RECIPES = {recipe.name: recipe for recipe in (TUNED, PAPER)}
