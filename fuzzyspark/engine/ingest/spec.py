"""What an estimator or a model asks to be read from a table."""

from __future__ import annotations

from dataclasses import dataclass, field

from fuzzyspark.core.preprocessing.encoding import Encoding
from fuzzyspark.engine.ingest.supervision import SupervisionReader


@dataclass(frozen=True)
class InputSpec:
    """How to read a table. Fits with equal specs can share one ingest."""

    source: str | tuple[str, ...]  # one vector or array column, or a column for each feature
    weight: str | None = None  # the column of row weights
    handle_invalid: str = "error"
    scaling: str = "none"
    logged: tuple[str, ...] = ()  # the features whose logarithm is taken
    sample_size: int | None = None  # None lets the ingest choose, by the width of the rows and by k
    # Whether a large fit finds its initial centers in passes, and needs less sample. It can share a larger one.
    may_start_on_table: bool = field(default=False, compare=False)
    seed: int = 0
    categorical: tuple[str, ...] | str = ()  # names of features, or `AUTO`
    missing: tuple[float | str, ...] = ()  # values that stand for "no value"
    domain: str | None = None  # a distance that restricts the rows, such as "haversine"
    labels: SupervisionReader | None = None
    native_read: str = "auto"
    earlier: Encoding | None = None  # of a previous model, whose units and fill values are kept where they apply

    @property
    def imputes(self) -> bool:
        return self.handle_invalid == "impute"

    @property
    def is_scaled(self) -> bool:
        return self.scaling != "none"

    @property
    def keeps_logs(self) -> bool:
        """Whether automatic scaling takes the logarithms that it chose for the `earlier` fit."""
        if self.scaling != "auto" or self.earlier is None or self.earlier.unit is None:
            return False
        features = self.earlier.features
        logged_before = {features.names[j].lower() for j in features.logged}
        requested = {name.lower() for name in self.logged}
        return requested <= logged_before
