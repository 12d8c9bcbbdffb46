"""The tuned detector recipe against its alternatives, cross-validated over MSRC's train and validation."""

import time
import zlib
from dataclasses import replace
from unittest.mock import patch

import cv2
import numpy as np
from skimage.segmentation import felzenszwalb

from annotate.codebook import shipped_codebook
from annotate.description import first_regions
from annotate.features.kinds import extractor
from annotate.regions.communities import kmeans_clusters
from annotate.regions.fitting import DetectorTrainer
from annotate.regions.recipes import RECIPES
from annotate.regions.selection import SELECTIONS, Selector
from annotate.regions.truth import BACKGROUND, agreements, overlaps
from annotate.sampling import deal_folds, rarest_class
from annotate.segmentation import segment, working_shape
from benchmarks.support import FIFTEEN, print_table
from indexer.files.decoding import decode
from indexer.training.labels.marked_photos import MarkedPhotos
from indexer.training.labels.masks import read_masks

FOLDS = 4
REPEATS = 3
"""Each draws other guiding photos, which moves F1 as much as the choice of method does."""
GUIDING_PHOTOS = 59
"""As many as the validation part has."""


def felzenszwalb_segments(pixels):
    """With the best settings found that give as many regions as KMCC."""
    height, width = working_shape(*pixels.shape[:2])
    small = cv2.resize(pixels, (2 * width, 2 * height), interpolation=cv2.INTER_AREA)
    return felzenszwalb(small, scale=300, sigma=0.8, min_size=180).astype(np.uint8)


def cross_validate(descriptions, tables, names, recipe, seed):
    """Mean F1 of guided detectors, by segment and by pixel."""

    def examples(rows):
        overlap = np.concatenate([tables[row] for row in rows])
        return MarkedPhotos([], [descriptions[row] for row in rows], overlap, {}).examples

    folds = deal_folds(rarest_class(examples(range(len(tables))).tags), FOLDS)
    random, found = np.random.default_rng(seed), {}
    for fold in range(FOLDS):
        rest, held = random.permutation(np.flatnonzero(folds != fold)), np.flatnonzero(folds == fold)
        guide = examples(rest[:GUIDING_PHOTOS])
        trainer = DetectorTrainer(shipped_codebook("sift"), examples(rest[GUIDING_PHOTOS:]), recipe)
        choices = [trainer.choose(concept, guide) for concept in range(len(names))]
        detections = trainer.train(names, SELECTIONS["guided"], choices, guide).detect(
            examples(held).descriptions
        )
        found |= zip(held, np.split(detections.found, detections.starts[1:-1]), strict=True)
    detected = np.concatenate([found[row] for row in range(len(tables))])
    region_map, pixels = agreements(detected, np.concatenate(tables), first_regions(descriptions)[:-1])
    concepts = [names.index(name) for name in FIFTEEN]
    return region_map.mean_f1(concepts), pixels.mean_f1(concepts)


def outline_f1(descriptions, tables, names):
    """Mean F1 by pixel if every region took its commonest label: the most that these segments allow."""
    overlap = np.concatenate(tables)
    best = overlap[:, :BACKGROUND].argmax(axis=1)[:, None] == np.arange(len(names))
    pixels = agreements(best, overlap, first_regions(descriptions)[:-1])[1]
    return pixels.mean_f1([names.index(name) for name in FIFTEEN])


def compare_choices(options):
    parts = [read_masks(options.data / "msrc" / part) for part in ("train", "validation")]
    names, tuned = parts[0].names, RECIPES["tuned"]
    pictures = [decode(photo).pixels for masks in parts for photo in masks.photos]
    labels = [masks.labels(photo) for masks in parts for photo in masks.photos]
    variants = {
        "KMCC": (
            segment,
            {"communities": tuned, "k-means": replace(tuned, selector=Selector(kmeans_clusters))},
        ),
        "Felzenszwalb": (felzenszwalb_segments, {"communities": tuned}),
    }
    segmenters, scores = [], []
    for method, (segmenter, recipes) in variants.items():
        start = time.process_time()
        maps = [segmenter(pixels) for pixels in pictures]
        milliseconds = 1000 * (time.process_time() - start) / len(maps)
        with patch("annotate.features.dense.words.segment", segmenter):
            descriptions = extractor(shipped_codebook("sift")).describe(pictures)
        tables = [overlaps(each, mask, len(names)) for each, mask in zip(maps, labels, strict=True)]
        regions = np.mean([len(table) for table in tables])
        size = round(np.mean([len(zlib.compress(each.tobytes())) for each in maps]))
        ceiling = outline_f1(descriptions, tables, names)
        segmenters.append((method, f"{regions:.1f}", ceiling, size, f"{milliseconds:.1f}"))
        for clustering, recipe in recipes.items():
            runs = np.array(
                [cross_validate(descriptions, tables, names, recipe, seed) for seed in range(REPEATS)]
            )
            scores.append(
                (method, clustering, *runs.mean(axis=0), ", ".join(f"{f1:.3f}" for f1 in runs[:, 0]))
            )
    print_table(("segments", "regions a photo", "best possible F1 by pixel", "bytes", "CPU ms"), segmenters)
    print_table(("segments", "clusters", "guided F1", "by pixel", "F1 of each repeat"), scores)
