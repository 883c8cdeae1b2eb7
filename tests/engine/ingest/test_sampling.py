import pytest
from pyspark.sql import functions as F

from fuzzyspark import KMeans
from fuzzyspark.engine.ingest.sampling import sample_size_for
from fuzzyspark.engine.ingest.spec import InputSpec
from tests.support import setting


@pytest.mark.parametrize(
    ("width", "k", "rows"),
    [(8, 2, 65_536), (128, 2, 32_768), (8, 2000, 200_000), (1024, 2000, 16_384), (8192, 2000, 4000)],
    ids=["usual", "wide rows", "many clusters", "128 MB", "two rows for each cluster"],
)
def test_the_default_size(width, k, rows):
    assert sample_size_for(InputSpec("features"), width, k) == rows


@pytest.mark.parametrize(
    ("width", "k", "rows"), [(8, 2000, 200_000), (384, 256, 10_922), (384, 20_000, 43_690), (384, 100_000, 200_000)]
)
def test_a_fit_that_starts_on_the_table_needs_less(width, k, rows):
    assert sample_size_for(InputSpec("features", may_start_on_table=True), width, k) == rows


def test_a_far_group_of_30_in_4_million_gets_its_center(spark):
    far = F.col("id") < 30
    x = F.randn(1) + F.when(far, 500).otherwise(F.col("id") % 3 * 1000)
    y = F.randn(2) + F.when(far, 300).otherwise(0)
    df = spark.range(4_000_000, numPartitions=2).select(x.alias("x"), y.alias("y"))
    assert KMeans(k=4, featuresCols=["x", "y"]).fit(df).summary.clusterSizes[-1] == 30


@pytest.mark.quick
def test_a_last_partition_without_a_usable_row_needs_no_cache(spark, no_cache):
    df = spark.range(0, 400, 1, 4).selectExpr("if(id < 300, double(id), null) x")
    with setting(spark, "spark.sql.ansi.enabled", "true"):
        model = KMeans(featuresCols=["x"], sampleSize=100, handleInvalid="keep").fit(df)
    assert model.summary.clusterSizes == [150, 150]
