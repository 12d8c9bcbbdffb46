"""Says from a photo's stored visual words whether it holds text, in microseconds and without its pixels.

The probe is a logistic regression on patches, taught by where the reader found lines. A patch's vector is
the sum of its words' centroids, so the probe is one weight for each word, and belongs to one codebook.
`python -m benchmarks.shipped.text_probe` fits it again.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from annotate.arrays import Array, read_archive, write_archive
from annotate.codebook import SHIPPED, Codebook
from annotate.description import Description
from annotate.tag import Box

PROBE = SHIPPED / "text_probe.npz"
LIKELY = 0.3
"""About 60% of cluttered photos score more, and they hold nearly all the words."""
WRITTEN_SHARE = 0.3
"""A patch shows text if a line covers this much of it, or has this much of itself in it."""
BLANK_PATCHES = 24
"""Of each photo, to learn from. All of them would outnumber the others a hundred times."""
REGULARISATION = 1.6


@cache
def _probe() -> tuple[str, Array]:
    header, arrays = read_archive("text probe", PROBE.read_bytes())
    return header["codebook"], arrays["weights"].astype(np.float32)


def chances_of_text(codebook: Codebook, descriptions: Sequence[Description]) -> list[float]:
    """Of each photo's likeliest patch. Nothing for a codebook that has no probe."""
    key, weights = _probe()
    logits = [weights[each.words].sum(axis=-1).max() for each in descriptions if key == codebook.key]
    return [float(1 / (1 + np.exp(-logit))) for logit in logits]


def fit_probe(codebook: Codebook, examples: Sequence[tuple[Description, Sequence[Box]]]) -> bytes:
    """The probe's file, from photos and the boxes of the lines that were read in them."""
    from sklearn.linear_model import LogisticRegression

    random, centroids = np.random.default_rng(0), codebook.arrays["centroids"].astype(np.float32)
    patches, written = [], []
    for description, boxes in examples:
        shares = _written_shares(len(description.words), boxes)
        sampled = (shares == 0) & (random.random(len(shares)) < BLANK_PATCHES / len(shares))
        chosen = (shares > WRITTEN_SHARE) | sampled
        patches.append(centroids[description.words.reshape(len(shares), -1)[chosen]].sum(axis=1))
        written.append(shares[chosen] > 0)
    fitted = LogisticRegression(C=REGULARISATION).fit(np.vstack(patches), np.hstack(written))
    weights = centroids @ fitted.coef_[0] + fitted.intercept_[0] / examples[0][0].words.shape[-1]
    return write_archive("text probe", {"codebook": codebook.key}, {"weights": weights.astype(np.float16)})


def _written_shares(grid: int, boxes: Sequence[Box]) -> Array:
    """For each patch, row by row."""
    patches = np.indices((grid, grid)).reshape(2, -1)[::-1].T[:, None]
    lines = grid * np.array(boxes, np.float32).reshape(-1, 4)
    starts, sizes = lines[:, :2], lines[:, 2:]
    shared = np.clip(np.minimum(patches + 1, starts + sizes) - np.maximum(patches, starts), 0, None)
    shares: Array = (shared.prod(axis=2) / np.clip(sizes.prod(axis=1), 1e-6, 1)).max(axis=1, initial=0)
    return shares
