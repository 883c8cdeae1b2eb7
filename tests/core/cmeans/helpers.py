"""What the tests of c-means share."""

import numpy as np
from scipy.spatial.distance import cdist

from fuzzyspark.core.cmeans.algorithms.cmeans import CMeans
from fuzzyspark.core.cmeans.geometry.metric import Metric
from fuzzyspark.core.rows import Rows
from tests.support import IRIS, IRIS_START, fit

# Options for a fit of Iris at m = 2: from one row of each species, and from where c-means ends.
FROM_ROWS = {"k": 3, "m": 2, "centers": IRIS_START}
FROM_FCM = FROM_ROWS | {"centers": fit(CMeans(**FROM_ROWS), IRIS).model.centers}


NAIVE_DISTANCES = {
    "manhattan": lambda x, v: np.abs(x - v).sum(axis=1),
    "minkowski 1.3": lambda x, v: (np.abs(x - v) ** 1.3).sum(axis=1),
    "minkowski 5": lambda x, v: (np.abs(x - v) ** 5).sum(axis=1),
    "cosine": lambda x, v: cdist(x, [v], "cosine")[:, 0],
    "dice": lambda x, v: ((x - v) ** 2).sum(axis=1) / ((x**2).sum(axis=1) + v @ v),
}


def metric(name):
    """For a name such as "minkowski 5"."""
    measure, _, power = name.partition(" ")
    return Metric(measure, float(power or 2))


def memberships(model, x):
    """Of shape (n, k)."""
    rows = Rows.of(np.asarray(x, float).reshape(len(x), -1))
    assignment = model.assign(rows).assignment
    return assignment.memberships.T
