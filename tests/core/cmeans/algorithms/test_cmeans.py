import numpy as np
import pytest
import skfuzzy
from sklearn.cluster import KMeans

from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.core.cmeans.fit import fit_all
from fuzzyspark.core.cmeans.geometry.euclidean import Euclidean
from fuzzyspark.core.cmeans.model import Clusters
from fuzzyspark.core.cmeans.rules import Fuzzy
from fuzzyspark.core.errors import InputError
from fuzzyspark.core.rows import ArraySource
from tests.core.cmeans.helpers import memberships
from tests.support import IRIS, IRIS_START, fit, labelled, source


@pytest.mark.parametrize("sample_size", [None, 40])
@pytest.mark.parametrize(("m", "cost"), [(2, 60.505711), (1.5, 74.382184), (3, 29.073610)])
def test_iris_reference_costs(m, cost, sample_size):
    result = fit(CMeans(k=3, m=m, centers=IRIS_START), IRIS, sample_size=sample_size)
    assert result.cost == pytest.approx(cost, abs=2e-6)


def test_fuzzy_centers_agree_with_scikit_fuzzy():
    initial_memberships = memberships(Clusters(Euclidean(IRIS_START), Fuzzy(2)), IRIS).T
    theirs = skfuzzy.cmeans(IRIS.T, 3, 2, error=1e-10, maxiter=1000, init=initial_memberships)[0]
    np.testing.assert_allclose(fit(CMeans(k=3, m=2, centers=IRIS_START), IRIS).model.centers, theirs, atol=1e-6)


def test_hard_centers_agree_with_scikit_learn():
    theirs = KMeans(3, init=IRIS_START, tol=0).fit(IRIS).cluster_centers_
    np.testing.assert_allclose(fit(CMeans(k=3, m=1, centers=IRIS_START), IRIS).model.centers, theirs)


def test_butterfly_bridge_belongs_to_both_wings():
    x, labels = labelled("butterfly")
    model = fit(CMeans(k=2), x).model
    np.testing.assert_allclose(memberships(model, x[labels == -1]), 0.5, atol=1e-6)


def test_too_few_distinct_rows():
    with pytest.raises(InputError, match=r"k=4 .* 2 distinct rows"):
        fit(CMeans(k=4), [3, 3, 3, 3, 9, 9])


def test_several_fits_share_their_passes():
    table = source(IRIS, sample_size=60)
    calls = []

    class Counting(ArraySource):
        def aggregate(self, *arguments):
            calls.append(1)
            return super().aggregate(*arguments)

    algorithms = [CMeans(k=k, m=2) for k in (2, 3, 4)]
    together = fit_all(algorithms, Counting(table.rows, table.sample))
    alone = [fit_all([algorithm], table)[0] for algorithm in algorithms]
    assert len(calls) == max(result.passes for result in together)
    assert [result.cost for result in together] == [result.cost for result in alone]
