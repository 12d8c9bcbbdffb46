"""The tuned annotator on Imagenette: accuracy, few examples, "none of these", calibration, and search."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from annotate.features.kinds import FEATURE_SETS
from annotate.learning.model_file import write_model
from annotate.metrics import calibration_error
from benchmarks.support import arguments, print_table
from indexer.exchange.spreadsheet import write_csv
from indexer.library import Library
from indexer.records import IndexOptions
from indexer.training.annotator_evaluation import evaluate_annotator
from indexer.training.annotators import train_annotator

FEW = 5
DRAWS = 20
HITS = 20


def labelled(folder, photos, others=()):
    """A tags.csv in which `photos` have their folder's name, and `others` no tag."""
    rows = [(str(photo), photo.parent.name) for photo in photos] + [(str(photo), "") for photo in others]
    write_csv(folder / "tags.csv", ("path", "tags"), rows)
    return folder


def few_example_accuracies(data, features, scratch):
    random = np.random.default_rng(0)
    classes = [sorted(folder.glob("*.jpg")) for folder in sorted((data / "imagenette" / "train").iterdir())]
    for _ in range(DRAWS):
        chosen = [photos[place] for photos in classes for place in random.permutation(len(photos))[:FEW]]
        model = train_annotator(labelled(scratch, chosen), features=features).model
        yield evaluate_annotator(model, data / "imagenette" / "test").to_json()["accuracy"]


def search_precisions(data, model, scratch):
    """Each class as a query, over Imagenette's and MSRC's test photos under meaningless names."""
    photos = sorted(data.glob("imagenette/test/*/*.jpg")) + sorted(data.glob("msrc/test/images/*"))
    (scratch / "photos").mkdir()
    for number, photo in enumerate(photos):
        shutil.copyfile(photo, scratch / "photos" / f"{number}.jpg")
    (scratch / "model.npz").write_bytes(write_model(model))
    library = Library(scratch / "library")
    library.index([scratch / "photos"], IndexOptions(features="sift"))
    library.add_model(scratch / "model.npz")
    for name in model.names:
        hits = library.search(name, limit=HITS).hits
        yield name, sum(photos[int(Path(hit.photo.path).stem)].parent.name == name for hit in hits) / HITS
    library.close()


def measure(data, features, scratch):
    model = train_annotator(data / "imagenette" / "train", features=features).model
    known, others = (sorted(data.glob(part)) for part in ("imagenette/test/*/*.jpg", "assorted/test/*.jpg"))
    mixed = evaluate_annotator(model, labelled(scratch, known, others))
    summary, few = mixed.to_json(), list(few_example_accuracies(data, features, scratch))
    return model, {
        "accuracy": summary["accuracy"],
        f"accuracy with {FEW} photos a class, mean of {DRAWS} draws": float(np.mean(few)),
        "the same, worst draw": min(few),
        "Imagenette test tagged rightly": summary["tagged_rightly"],
        "assorted/test left untagged": summary["others_untagged"],
        "calibration error of the best score, both sets": calibration_error(
            mixed.truth[mixed.best], mixed.scores[mixed.best]
        ),
    }


def main():
    parser = arguments(__doc__)
    parser.add_argument("--features", nargs="+", choices=FEATURE_SETS, default=FEATURE_SETS)
    options = parser.parse_args()
    data = options.data.absolute()
    with tempfile.TemporaryDirectory() as folder:
        results = {features: measure(data, features, Path(folder)) for features in options.features}
        columns = [figures for _, figures in results.values()]
        print_table(("measure", *results), [(name, *(each[name] for each in columns)) for name in columns[0]])
        if "sift" in results:
            precisions = search_precisions(data, results["sift"][0], Path(folder))
            print_table(("query, sift", f"precision at {HITS}"), precisions)


if __name__ == "__main__":
    main()
