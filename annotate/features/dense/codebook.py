"""Learning the codebook of the `sift` feature set from unlabelled photos."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from annotate.arrays import Array, Pixels, unit_rows
from annotate.codebook import Codebook
from annotate.errors import SightwordsError
from annotate.features.dense.encoder import CHANNELS, Channel, FisherEncoder, descriptors, word_space
from annotate.features.dense.fisher import learn_mixture
from annotate.features.dense.patches import Patches, to_lab, working_size
from annotate.kmeans import learn_centroids
from annotate.sampling import even_sample
from annotate.segmentation import segment, undivided

MAX_PHOTOS = 5000
"""Kept as small JPEGs, about 30 KB each."""
PATCH_PHOTOS = 1000
PATCHES = 120_000
REGION_PHOTOS = 1000
EMBEDDING = 512
REGION_CODE = 128
AXIS_STEP = 0.45
"""An axis is stored in steps of this share of its standard deviation: 3.3 bits a number, with 2% noise."""
CROP = 0.8
"""The axes are learned from crops. Otherwise they would fit these very photos better than any others."""


def learn_codebook(photos: Iterable[Pixels]) -> Codebook:
    random = np.random.default_rng(0)
    kept = even_sample(map(_compressed, photos), MAX_PHOTOS)
    if not kept:
        raise SightwordsError("There are no photos to learn a codebook from.")
    kept = [kept[place] for place in random.permutation(len(kept))]
    arrays: dict[str, Array] = {}
    vocabularies = []
    for name, channel in CHANNELS.items():
        every_scale, word_scale = _sample_patches(channel, kept[:PATCH_PHOTOS], random)
        basis = arrays[f"{name}_basis"] = _basis(every_scale.appearance[0], channel.components)
        arrays[f"{name}_mixture"] = learn_mixture(
            descriptors(channel, every_scale, basis)[0], channel.gaussians
        )
        places = word_space(channel, descriptors(channel, word_scale, basis)[0])
        centroids = learn_centroids(places, channel.words)
        vocabularies.append(np.resize(centroids, (channel.words, centroids.shape[1])))
    encoder = FisherEncoder(arrays)
    photo_fishers, region_fishers = [], []
    for number, jpeg in enumerate(kept):
        pixels = _crop(_decompressed(jpeg), random)
        segmented = number < REGION_PHOTOS
        fishers = encoder.encode(pixels, (segment if segmented else undivided)(pixels))[0]
        photo_fishers.append(fishers[0].astype(np.float16))
        region_fishers += list(fishers[1:].astype(np.float16)) if segmented else []
    arrays |= _principal_axes("photo", photo_fishers, EMBEDDING, random)
    arrays |= _principal_axes("region", region_fishers, REGION_CODE, random)
    return Codebook("sift", arrays | _side_by_side(vocabularies))


def _compressed(pixels: Pixels) -> Array:
    return cv2.imencode(".jpg", working_size(pixels)[..., ::-1])[1]


def _decompressed(jpeg: Array) -> Pixels:
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB), np.uint8)


def _crop(pixels: Pixels, random: np.random.Generator) -> Pixels:
    height, width = (round(side * random.uniform(CROP, 1)) for side in pixels.shape[:2])
    top, left = random.integers(pixels.shape[0] - height + 1), random.integers(pixels.shape[1] - width + 1)
    return pixels[top : top + height, left : left + width]


def _sample_patches(channel: Channel, jpegs: Sequence[Array], random: np.random.Generator) -> list[Patches]:
    """Two samples, each one row of patches: from every scale, and from the scale of the grid words."""
    samples: tuple[list[Array], list[Array]] = [], []
    for jpeg in jpegs:
        scales = [
            np.concatenate([patches.appearance, patches.context], axis=-1)
            for patches in channel.patches(to_lab(working_size(_decompressed(jpeg))))
        ]
        rows = [scale.reshape(-1, scale.shape[-1]) for scale in scales]
        for sample, pool in zip(samples, (np.concatenate(rows), rows[channel.word_scale]), strict=True):
            sample.append(pool[random.permutation(len(pool))[: PATCHES // len(jpegs)]])
    split = [-len(channel.word_context)]
    return [Patches(*np.split(np.concatenate(sample)[None], split, axis=-1)) for sample in samples]


def _basis(appearance: Array, components: int) -> Array:
    axes = np.linalg.eigh(np.cov(appearance.T))[1][:, ::-1][:, :components]
    return np.vstack([axes, -appearance.mean(axis=0) @ axes]).astype(np.float32)


def _side_by_side(vocabularies: Sequence[Array]) -> dict[str, Array]:
    """One table in which each channel has its own rows and columns, scaled to words of about unit length."""
    table = np.zeros(np.sum([centroids.shape for centroids in vocabularies], axis=0).tolist(), np.float16)
    gains = np.zeros(len(table), np.float32)
    row = column = 0
    for centroids in vocabularies:
        words, width = centroids.shape
        gains[row : row + words] = 1 / max(float(np.linalg.norm(centroids, axis=1).mean()), 1e-3)
        table[row : row + words, column : column + width] = centroids * gains[row]
        row, column = row + words, column + width
    return {"centroids": table, "centroid_gains": gains}


def _principal_axes(
    name: str, rows: Sequence[Array], count: int, random: np.random.Generator
) -> dict[str, Array]:
    fishers = np.array(rows, np.float32)
    mean = fishers.mean(axis=0)
    fishers -= mean
    # Randomised subspace iteration. Where rows are fewer than axes, the noise fills the rest.
    axes = noise = unit_rows(random.standard_normal((count + count // 2, fishers.shape[1]), np.float32))
    for _ in range(4):
        axes = _orthonormal(unit_rows((axes @ fishers.T) @ fishers) + 0.02 * noise)
    scores = fishers @ axes.T
    axes = np.linalg.eigh(scores.T @ scores)[1][:, ::-1][:, :count].T @ axes
    steps = AXIS_STEP * axes.std(axis=1)
    return {
        f"{name}_mean": mean.astype(np.float16),
        f"{name}_axes": np.rint(axes / steps[:, None]).clip(-127, 127).astype(np.int8),
        f"{name}_steps": steps.astype(np.float32),
    }


def _orthonormal(rows: Array) -> Array:
    precise = rows.astype(np.float64)
    return np.asarray(np.linalg.inv(np.linalg.cholesky(precise @ precise.T)) @ precise, np.float32)
