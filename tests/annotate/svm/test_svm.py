"""The solvers against scikit-learn's."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from sklearn.svm import SVC, LinearSVC

from annotate.arrays import unit_rows
from annotate.metrics import average_precision, calibration_error, confusion_matrix, quality
from annotate.sampling import deal_folds
from annotate.svm import solvers
from annotate.svm.calibration import fit_sigmoids, logistic
from annotate.svm.kernels import nystrom, rbf
from annotate.svm.linear import balanced, fit_linear, held_out_margins


def blobs(classes=4, count=240, noise=1.2):
    random = np.random.default_rng(0)
    labels = np.arange(count) % classes
    rows = unit_rows(random.normal(random.normal(size=(classes, 12))[labels], noise))
    return rows.astype(np.float16).astype(np.float32), labels, np.where(np.eye(classes)[labels], 1.0, -1.0)


def test_linear_svms_equal_liblinear():
    rows, labels, targets = blobs()
    centred = rows - rows.mean(axis=0)
    expected = LinearSVC(C=2, tol=1e-6).fit(centred, labels).decision_function(centred)
    assert fit_linear(rows, targets, 2.0).margins(rows) == pytest.approx(expected, abs=0.06, rel=0.04)


def test_a_column_ignores_rows_of_weight_zero_and_other_columns():
    rows, _, targets = blobs()
    alone = fit_linear(rows[:100], targets[:100, :1], 0.5, bias=-1)
    targets[100:, 0] = 0
    together = fit_linear(rows, targets, np.array([0.5, 9, 9, 9]), bias=-1)
    assert together.weights[:, :1] == pytest.approx(alone.weights, abs=0.02)


def test_a_column_without_rows_learns_nothing():
    rows, _, targets = blobs()
    assert not fit_linear(rows, 0 * targets).weights.any()


def test_balancing_keeps_the_total_weight():
    assert balanced(np.array([[1], [-1], [-1], [-1], [0]])).ravel() == pytest.approx(
        [2, -2 / 3, -2 / 3, -2 / 3, 0]
    )


def test_held_out_margins_do_not_know_random_labels():
    random = np.random.default_rng(0)
    rows, targets = unit_rows(random.normal(size=(200, 400))), random.choice([-1.0, 1.0], (200, 1))
    assert (fit_linear(rows, targets, 10.0).margins(rows) * targets > 0).all()
    held = held_out_margins(rows, targets, deal_folds(targets[:, 0], 5), 10.0)
    assert 0.35 < (held * targets > 0).mean() < 0.65


def test_folds_share_each_class_evenly():
    strata = np.repeat([0, 1, 2], [10, 5, 20])
    assert confusion_matrix(strata, deal_folds(strata, 5), 5)[:3].tolist() == [[2] * 5, [1] * 5, [4] * 5]


def test_a_sample_takes_small_classes_whole():
    strata = np.repeat([0, 1, 2], [100, 2, 50])
    assert np.bincount(strata[solvers.spread_sample(strata, 22)]).tolist() == [10, 2, 10]


def test_nystrom_features_give_the_kernel_even_with_duplicates():
    rows = np.tile(blobs(count=40)[0], (2, 1))
    features = nystrom(rows, 0.5).features(rows)
    assert features @ features.T == pytest.approx(rbf(rows, rows, 0.5), abs=2e-3)


@pytest.mark.parametrize(("classes", "searched"), [(2, 5000), (5, 5000), (5, 50)])
def test_pairs_vote_as_libsvm_does(monkeypatch, classes, searched):
    monkeypatch.setattr(solvers, "MAX_SEARCHED", searched)
    rows, labels, targets = blobs(classes, 400, noise=2.5)
    margins = solvers.InPairs(rows[:200], targets[:200], 0.5).fit(8).margins(rows[200:])
    svc = SVC(C=8, gamma=0.5).fit(rows[:200], labels[:200])
    votes = svc.decision_function(rows[200:]).round()
    untied = (
        np.ones(200, bool) if classes == 2 else (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) == 1
    )
    assert untied.mean() > 0.8
    assert (margins.argmax(axis=1) == svc.predict(rows[200:]))[untied].all()


def test_sigmoids_recover_the_true_chances():
    random = np.random.default_rng(0)
    margins = random.normal(size=(6000, 2))
    truth = random.random(margins.shape) < logistic(margins * (1, 8) + (-2, 1))
    margins[:500] = np.nan
    sigmoids = fit_sigmoids(margins, np.where(truth, 1, -1))
    assert sigmoids.slope == pytest.approx((1, 8), rel=0.12)
    assert sigmoids.offset == pytest.approx((-2, 1), abs=0.2)
    assert calibration_error(truth[500:, 0], sigmoids(margins[500:])[:, 0]) < 0.02


def test_metrics():
    truth, scores = np.array([1, 0, 1, 1, 0], bool), np.array([0.9, 0.9, 0.6, 0.2, 0.1])
    assert average_precision(truth, scores) == pytest.approx(average_precision_score(truth, scores))
    found = quality(truth, scores > 0.7)
    assert (found.precision, found.recall, found.f1, found.support) == pytest.approx((1 / 2, 1 / 3, 0.4, 3))
    assert quality(truth, scores > 1).f1 == 0
    assert calibration_error(np.array([True, False]), np.array([0.95, 0.95])) == pytest.approx(0.45)
