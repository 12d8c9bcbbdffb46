"""The region-mapping paper's experiments, adapted to MSRC.

selections   the four selections for fifteen concepts, with the paper's recipe and the tuned one
steps        validation against test F1 at each merge step
search       precision of queries in a library that is mostly photos of other things
choices      KMCC against Felzenszwalb and communities against k-means, cross-validated without the test part

Detectors learn all 20 of MSRC's concepts. Intervals come from resampling the test photos. The SVMs of `steps`
are scored before context and relabelling.
"""

import shutil
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from annotate.codebook import shipped_codebook
from annotate.learning.model_file import write_model
from annotate.regions.fitting import DetectorTrainer, TrainingRegions
from annotate.regions.recipes import RECIPES
from annotate.regions.selection import SELECTIONS, prefixes, trial_negatives
from benchmarks.detector_choices import compare_choices
from benchmarks.support import FIFTEEN, arguments, print_table
from indexer.library import Library
from indexer.records import IndexOptions
from indexer.training.describing import describe_photos
from indexer.training.detectors import evaluate_detectors, train_detectors
from indexer.training.labels.marked_photos import describe_marked
from indexer.training.labels.masks import read_masks
from indexer.training.labels.tags import read_labels

SETUPS = {"paper": ("sift", "paper"), "sift": ("sift", "tuned"), "full": ("full", "tuned")}
PLOTTED = ("grass", "person", "road", "sky", "tree", "water")
"""The concepts on which the paper succeeded."""
QUERIES = {"sky grass": ({"sky", "grass"}, set()), "grass -cow": ({"grass"}, {"cow"})}
HITS = 20


def train(msrc, setup, selection):
    features, recipe = SETUPS[setup]
    validation = msrc / "validation" if SELECTIONS[selection].guided else None
    return train_detectors(
        msrc / "train", validation, features=features, recipe=recipe, selection=selection
    ).model


def selections(options):
    msrc, means = options.data / "msrc", []
    figure, axes = plt.subplots(len(options.setups), sharex=True, squeeze=False, figsize=(9, 6.5))
    for setup, axis in zip(options.setups, axes[:, 0], strict=True):
        columns = []
        for place, selection in enumerate(SELECTIONS):
            scored = evaluate_detectors(train(msrc, setup, selection), msrc / "test")
            concepts = [scored.model.names.index(name) for name in FIFTEEN]
            columns.append([scored.region_map.quality(concept).f1 for concept in concepts])
            interval = "{:.2f} to {:.2f}".format(*scored.region_map.interval(concepts))
            means.append(
                (
                    setup,
                    selection,
                    scored.region_map.mean_f1(concepts),
                    interval,
                    scored.pixels.mean_f1(concepts),
                )
            )
            axis.bar(np.arange(len(FIFTEEN)) + 0.2 * place - 0.3, columns[-1], 0.2, label=selection)
        axis.set(ylabel=f"F1, {setup}", ylim=(0, 1))
        axis.set_xticks(range(len(FIFTEEN)), FIFTEEN, fontsize=8)
        print_table((setup, *SELECTIONS), zip(FIFTEEN, *columns, strict=True))
    axes[0, 0].legend(ncols=len(SELECTIONS), frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1))
    print_table(("words", "selection", "mean F1", "95% interval", "mean F1 by pixel"), means)
    save(figure, options.plots, "detector-selections.png")


def steps(options):
    msrc, codebook, recipe = options.data / "msrc", shipped_codebook("sift"), RECIPES["tuned"]
    labels = read_labels(msrc / "train")
    described = describe_photos(list(labels.photos), codebook).photos
    trainer = DetectorTrainer(
        codebook, TrainingRegions(list(described.values()), labels.truth(list(described))), recipe
    )
    validation, test = (
        describe_marked(masks, masks.photos, labels.names, codebook).examples
        for masks in (read_masks(msrc / "validation"), read_masks(msrc / "test"))
    )
    figure, axes = plt.subplots(2, 3, sharey=True, figsize=(9, 4.5))
    rows = []
    for name, axis in zip(PLOTTED, axes.ravel(), strict=True):
        concept = labels.names.index(name)
        choice, (group, negatives) = trainer.choose(concept, validation), trainer.pools(concept)
        merged = prefixes(choice.clusters[: len(choice.merged_f1)])
        svms = recipe.selector.fit(group, trial_negatives(negatives), merged)
        tested, kept = recipe.selector.rank(svms, trainer.marked(concept, test))[0], choice.kept - 1
        rows.append((name, choice.kept, choice.merged_f1[kept], tested[0], tested[kept], tested.max()))
        for part, curve in (("validation", choice.merged_f1), ("test", tested)):
            axis.plot(range(1, len(curve) + 1), curve, label=part)
        axis.axvline(choice.kept, color="grey", linestyle=":")
        axis.set(title=name, ylim=(0, 1))
    axes[0, 0].legend(frameon=False)
    figure.supxlabel("clusters merged")
    figure.supylabel("F1")
    header = "concept", "clusters kept", "validation F1", "test F1, first step", "kept step", "best step"
    print_table(header, rows)
    save(figure, options.plots, "detector-steps.png")


def search(options):
    """Imagenette's photos have no such labels, so each counts as wrong, even a church on a lawn."""
    labels = read_labels(options.data / "msrc/test")
    shown = {photo: {labels.names[place] for place in places} for photo, places in labels.photos.items()}
    with tempfile.TemporaryDirectory() as temporary:
        home, truth = Path(temporary), {}
        (home / "photos").mkdir()
        for number, photo in enumerate([*shown, *read_labels(options.data / "imagenette/test").photos]):
            truth[shutil.copy(photo, home / "photos" / f"{number}.jpg").name] = shown.get(photo, set())
        (home / "msrc.npz").write_bytes(write_model(train(options.data / "msrc", "sift", "guided")))
        library = Library(home / "library")
        library.index([home / "photos"], IndexOptions(features="sift"))
        library.add_model(home / "msrc.npz")
        rows = []
        for query, (wanted, unwanted) in QUERIES.items():
            right = {name for name, tags in truth.items() if wanted <= tags and not unwanted & tags}
            hits = [Path(hit.photo.path).name for hit in library.search(query, limit=HITS).hits]
            rows.append((f"`{query}`", len(right), len(hits), len(right.intersection(hits)) / HITS))
        library.close()
    print_table(("query", "right photos in the library", "hits read", "precision"), rows)


def save(figure, folder, name):
    if folder:
        figure.tight_layout()
        figure.savefig(folder / name, dpi=80)


def run(description, experiments):
    parser = arguments(description)
    parser.add_argument("--only", nargs="+", choices=experiments, default=list(experiments))
    parser.add_argument("--setups", nargs="+", choices=SETUPS, default=list(SETUPS))
    parser.add_argument("--plots", type=Path, help="the folder to draw the plots in")
    options = parser.parse_args()
    for experiment in options.only:
        experiments[experiment](options)


EXPERIMENTS = {"selections": selections, "steps": steps, "search": search, "choices": compare_choices}

if __name__ == "__main__":
    run(__doc__, EXPERIMENTS)
