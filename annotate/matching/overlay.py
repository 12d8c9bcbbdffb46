"""Two pictures laid over each other, and where their fine detail agrees."""

from dataclasses import dataclass

import cv2
import numpy as np

from annotate.arrays import Array, Pixels
from annotate.matching.alignment import scale_of

FINE, COARSE = 1.0, 3.0
"""Detail is the difference between blurs of these many pixels: compression spoils what is finer."""
NEIGHBOURHOOD = 11
"""In pixels: the side of the square in which detail is compared."""
MARGIN = 7
"""In pixels: a band half this wide along the edges is left out, since resampling smears it."""
NOISE = 1.6
"""In levels of 255: detail weaker than this may be compression's."""
AGREEING, DISAGREEING = 0.9, 0.7
"""Correlations of detail."""
STRONGER = 1.4
CLIPPED = 6
"""Levels this near black or white lose their detail to a change of exposure."""


@dataclass(frozen=True)
class Overlay:
    """Each share but the first two is a share of the area that both pictures show."""

    earlier_shown: float
    """The share of the earlier picture that the later one shows."""
    later_shown: float
    """The share of the later that the earlier shows, or that is plain filling, as after straightening."""
    detailed: float
    """Either picture has detail there."""
    agreeing: float
    """Both have the same detail."""
    added: float
    """Only the later has detail, or it has far more, as under a caption."""
    replaced: float
    """The earlier's detail is gone or changed, as where something moved."""
    background: float
    """The later has its commonest brightness there, as paper or a screen has between the words."""
    worst: float
    """The largest difference at one pixel, as a multiple of the strength of the detail around it."""


def overlay(earlier: Pixels, later: Pixels, mapping: Array) -> Overlay | None:
    """None if they share too little to compare. `mapping` takes the earlier's pixels to the later's."""
    before, after, inside, shown = _on_one_grid(earlier, later, mapping)
    outside = inside == 0
    inside = cv2.erode(inside, np.ones((MARGIN, MARGIN), np.uint8), borderValue=(0,)) > 0
    if np.count_nonzero(inside) < 4 * NEIGHBOURHOOD**2:
        return None
    new_grey = cv2.cvtColor(after, cv2.COLOR_RGB2GRAY)
    new = new_grey.astype(np.float32)
    old = _toned_like(before, new, inside)
    clipped = _mean((np.abs(new - 127.5) > 127.5 - CLIPPED).astype(np.float32))[inside] > 0.5
    old, new = _detail(old), _detail(np.where(inside, new, old))
    old_strength, new_strength = (
        np.sqrt(np.maximum(_mean(each * each)[inside], 1e-6)) for each in (old, new)
    )
    correlation = _mean(old * new)[inside] / (old_strength * new_strength)
    strength = np.maximum(old_strength, new_strength)
    detailed = strength > NOISE
    differing = (strength > 2 * NOISE) & (correlation < DISAGREEING)
    added = differing & (new_strength > STRONGER * old_strength)
    difference = np.abs(old - new)[inside] / (strength + 2 * NOISE)
    filling = outside.mean() * background_share(new_grey[outside]) if outside.any() else 0
    return Overlay(
        earlier_shown=float(shown[0]),
        later_shown=float(shown[1] + filling),
        detailed=float(detailed.mean()),
        agreeing=float((detailed & (correlation > AGREEING)).mean()),
        added=float(added.mean()),
        replaced=float((differing & ~added & ~clipped).mean()),
        background=background_share(new_grey[inside]),
        worst=float(difference.max()),
    )


def background_share(grey: Array) -> float:
    """The largest share of uint8 pixels that lie within two levels of one brightness."""
    return float(np.convolve(np.bincount(grey.ravel()), np.ones(5)).max() / grey.size)


def _on_one_grid(
    earlier: Pixels, later: Pixels, mapping: Array
) -> tuple[Array, Array, Array, tuple[float, float]]:
    """Both at the coarser one's scale, a mask of what both show, and the share of each which that is."""
    scale = scale_of(mapping)
    before, from_earlier = _reduced(earlier, scale)
    after, from_later = _reduced(later, 1 / scale)
    mapping = (from_later @ np.vstack([mapping, (0, 0, 1)]) @ np.linalg.inv(from_earlier))[:2]
    size = after.shape[1::-1]
    inside = cv2.warpAffine(np.ones(before.shape[:2], np.uint8), mapping, size, flags=cv2.INTER_NEAREST)
    area = np.count_nonzero(inside)
    shown = area / scale_of(mapping) ** 2 / before[..., 0].size, area / inside.size
    before = cv2.warpAffine(before, mapping, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return before, after, inside, shown


def _reduced(pixels: Pixels, scale: float) -> tuple[Array, Array]:
    """The picture, made smaller if the scale is under 1, and the 3 x 3 mapping that does so."""
    if scale > 0.99:
        return pixels, np.eye(3)
    size = np.maximum(np.rint(np.multiply(pixels.shape[1::-1], scale)), 1).astype(int)
    across, down = size / pixels.shape[1::-1]
    mapping = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    return cv2.resize(pixels, tuple(size), interpolation=cv2.INTER_AREA), mapping


def _toned_like(pixels: Array, grey: Array, inside: Array) -> Array:
    """The pixels in grey, with the mix of colours and the curve of tones that come nearest to `grey`."""
    sample = np.flatnonzero(inside)[::37]
    colours, wanted = pixels.reshape(-1, 3)[sample].astype(np.float64), grey.ravel()[sample]
    usual = np.array([0.299, 0.587, 0.114])
    # Editors mix the colours of a black and white version freely. Ridge regression keeps near the usual mix.
    centred = colours - colours.mean(axis=0)
    gain = wanted.std() / max(float((centred @ usual).std()), 1e-6)
    ridge = 25 * len(sample)
    mix = np.linalg.solve(centred.T @ centred + ridge * np.eye(3), centred.T @ wanted + ridge * gain * usual)
    mixed = cv2.transform(pixels.astype(np.float32), mix[None])
    # Matching the two histograms gives the curve, and a caption on a small part hardly moves it.
    steps = np.linspace(0, len(sample) - 1, 33).astype(int)
    levels, first = np.unique(np.sort(mixed.ravel()[sample])[steps], return_index=True)
    toned: Array = np.interp(mixed, levels, np.sort(wanted)[steps][first]).astype(np.float32)
    return toned


def _detail(grey: Array) -> Array:
    return cv2.subtract(cv2.GaussianBlur(grey, (0, 0), FINE), cv2.GaussianBlur(grey, (0, 0), COARSE))


def _mean(values: Array) -> Array:
    return cv2.blur(values, (NEIGHBOURHOOD, NEIGHBOURHOOD))
