"""Times `sightwords train annotator --features sift`, from an empty cache, against a plain script.

The script is OpenCV SIFT, scikit-learn KMeans of 1,000 words and a 5-fold GridSearchCV of SVC. It is given
every core, a sample of 100,000 descriptors for k-means, and a grid of only nine settings.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from joblib import Parallel, delayed
from sklearn.cluster import KMeans
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from benchmarks.support import SIGHTWORDS, arguments, print_table
from indexer.exchange.spreadsheet import write_csv

WORDS = 1000
SAMPLE = 100_000
GRID = {"C": [2, 32, 512], "gamma": [0.125, 0.5, 2]}


def sift(photo):
    descriptors = cv2.SIFT.create().detectAndCompute(cv2.imread(str(photo), cv2.IMREAD_GRAYSCALE), None)[1]
    return np.zeros((1, 128), np.float32) if descriptors is None else descriptors


def plain_script(photos):
    described = Parallel(-1)(map(delayed(sift), photos))
    sample = np.random.default_rng(0).permutation(np.concatenate(described))[:SAMPLE]
    kmeans = KMeans(WORDS, random_state=0).fit(sample)
    histograms = normalize([np.bincount(kmeans.predict(found), minlength=WORDS) for found in described])
    GridSearchCV(SVC(), GRID, cv=5, n_jobs=-1).fit(histograms, [photo.parent.name for photo in photos])


def sightwords(scratch):
    command = [*SIGHTWORDS, "train", "annotator", scratch]
    command += ["--features", "sift", "--out", scratch / "model.npz"]
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(scratch))
    subprocess.run(command, env=os.environ | homes, check=True, stdout=subprocess.DEVNULL)


def seconds(call, *values):
    start = time.perf_counter()
    call(*values)
    return time.perf_counter() - start


def main():
    parser = arguments(__doc__)
    parser.add_argument("--every", type=int, default=1, help="train on every nth photo")
    options = parser.parse_args()
    photos = sorted((options.data / "imagenette" / "train").absolute().glob("*/*.jpg"))[:: options.every]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        write_csv(
            scratch / "tags.csv", ("path", "tags"), [(str(photo), photo.parent.name) for photo in photos]
        )
        times = {"sightwords, empty cache": seconds(sightwords, scratch)}
        times["sightwords, second run"] = seconds(sightwords, scratch)
    times["plain script"] = plain = seconds(plain_script, photos)
    rows = [(name, f"{taken:.1f}", f"{plain / taken:.1f}") for name, taken in times.items()]
    print_table((f"{len(photos):,} photos", "seconds", "times faster"), rows)


if __name__ == "__main__":
    main()
