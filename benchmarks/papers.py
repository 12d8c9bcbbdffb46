"""Repeats both papers' experiments: the annotation paper's on Imagenette, and the region paper's on MSRC."""

import matplotlib.pyplot as plt
import numpy as np

from benchmarks import detectors
from benchmarks.support import print_table
from indexer.training.annotator_evaluation import evaluate_annotator
from indexer.training.annotators import train_annotator


def annotation(options):
    """The paper's tables 3 and 4, and the same measures for the tuned recipe."""
    imagenette, results = options.data / "imagenette", {}
    for setup in options.setups:
        features, recipe = detectors.SETUPS[setup]
        model = train_annotator(imagenette / "train", features=features, recipe=recipe).model
        results[setup] = {**model.training, **evaluate_annotator(model, imagenette / "test").to_json()}
    names = model.names
    keys = "cost", "gamma", "cross_validated_accuracy", "accuracy"
    print_table(("words", *keys), [(setup, *map(found.get, keys)) for setup, found in results.items()])

    measures = [(setup, measure) for setup in results for measure in ("precision", "recall")]
    columns = ([f"{each[measure]:.2f}" for each in results[setup]["classes"]] for setup, measure in measures)
    print_table(("class", *map(" ".join, measures)), zip(names, *columns, strict=True))

    figure, axes = plt.subplots(1, len(results), sharey=True, squeeze=False, figsize=(11, 4.4))
    for (setup, found), axis in zip(results.items(), axes[0], strict=True):
        counts = np.array(found["confusion"])
        print_table((setup, *names), [(name, *row) for name, row in zip(names, counts, strict=True)])
        axis.imshow(
            np.sqrt(counts), cmap="Blues", vmin=0, vmax=counts.sum(axis=1).max() ** 0.5, aspect="auto"
        )
        for row, column in np.argwhere(counts):
            colour = "white" if counts[row, column] > counts[row].sum() / 3 else "black"
            axis.text(column, row, counts[row, column], ha="center", va="center", color=colour, fontsize=8)
        axis.set_title(f"{setup}: accuracy {found['accuracy']:.3f}")
        axis.set_xticks(range(len(names)), names, rotation=90, fontsize=8)
        axis.set_yticks(range(len(names)), names, fontsize=8)
    detectors.save(figure, options.plots, "annotator-confusion.png")


EXPERIMENTS = {"annotation": annotation, "selections": detectors.selections, "steps": detectors.steps}

if __name__ == "__main__":
    detectors.run(__doc__, EXPERIMENTS)
