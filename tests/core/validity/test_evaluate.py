import numpy as np
import pytest
from sklearn import metrics

from fuzzyspark.core.cmeans.api import CMeans
from fuzzyspark.core.rows import Rows
from fuzzyspark.core.validity.evaluate import best_position, evaluate_labels, evaluate_models, first_label
from tests.core.validity.helpers import ALL, all_indices
from tests.support import IRIS, blobs, fit, predictions, source


def labelled_source(x, labels, w=None):
    return source(x, w, labels=labels[:, None].astype(float))


@pytest.mark.parametrize("seed", range(4))
def test_hard_labels_equal_scikit_learn_and_leave_noise_out(seed):
    rng = np.random.default_rng(seed)
    x, classes = blobs(rng.normal(size=(4, 3)) * 2, [40, 25, 10, 1], seed)
    w = rng.integers(1, 4, len(x))
    w[-1] = 1  # a cluster of a single row
    is_noise = np.arange(len(x)) % 9 == 0
    labels = np.where(is_noise, -1, classes * 7)
    indices = evaluate_labels(first_label, ALL, labelled_source(x + 1e6, labels, w.astype(float)).aggregate)

    x = np.repeat(x[~is_noise], w[~is_noise], axis=0)
    classes = np.repeat(classes[~is_noise], w[~is_noise])
    assert indices["calinskiHarabasz"] == pytest.approx(metrics.calinski_harabasz_score(x, classes))
    assert indices["daviesBouldin"] == pytest.approx(metrics.davies_bouldin_score(x, classes))
    assert indices["squaredSilhouette"] == pytest.approx(metrics.silhouette_score(x, classes, metric="sqeuclidean"))
    assert indices["noiseShare"] == pytest.approx(1 - len(x) / w.sum())
    assert "singular" in indices.reasons["partitionDensity"]


def test_labels_have_the_indices_of_the_model_that_made_them():
    model = fit(CMeans(k=3, m=1), IRIS).model
    table = labelled_source(IRIS, predictions(model, IRIS))
    assert evaluate_labels(first_label, ALL, table.aggregate, alpha=1.0) == pytest.approx(all_indices(model, IRIS))


def test_noise_rows_count_less_or_not_at_all():
    model = fit(CMeans(k=3, m=2, noise=True, noise_distance=1.0), IRIS).model
    indices = all_indices(model, IRIS)
    labels = predictions(model, IRIS)
    is_noise = labels < 0
    assert indices["noiseShare"] == pytest.approx(is_noise.mean())
    assert indices["daviesBouldin"] == pytest.approx(metrics.davies_bouldin_score(IRIS[~is_noise], labels[~is_noise]))

    u = model.assign(Rows.of(IRIS)).memberships
    assert indices["partitionCoefficient"] == pytest.approx(((u**2).sum(axis=0) / u.sum(axis=0)).sum() / u.sum())


def test_weights_equal_repeated_rows_and_constant_columns_are_dropped():
    model = fit(CMeans(k=3, m=1.5), IRIS).model
    w = 1 + np.arange(len(IRIS)) % 3
    repeated = Rows.of(np.repeat(IRIS, w, axis=0))
    expected = evaluate_models([model], ALL, lambda mapper: mapper(repeated), alpha=1.0)[0]
    assert all_indices(model, IRIS, w.astype(float)) == pytest.approx(expected)

    wider_model = model.with_centers(np.c_[model.centers, [5] * 3])
    wider = all_indices(wider_model, np.c_[IRIS, [5] * len(IRIS)], w.astype(float))
    assert wider["partitionDensity"] == pytest.approx(expected["partitionDensity"])


def test_the_best_position_is_the_first_of_ties_and_never_undefined():
    assert best_position("xieBeni", [np.nan, 2, 1, 1]) == 2
    assert best_position("aic", [np.nan]) is None
