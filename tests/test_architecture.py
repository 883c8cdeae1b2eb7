import ast

import pytest

from tests.support import ROOT

LAYERS = ["core", "engine", "ml", "plots", "lake"]
JVM = {"sparkContext", "rdd", "_jvm", "_jsc", "_jdf", "_jsparkSession"}


def nodes(layer):
    for path in (ROOT / "fuzzyspark" / layer).rglob("*.py"):
        yield from ((path.name, node) for node in ast.walk(ast.parse(path.read_text())))


def imported(node):
    if isinstance(node, ast.ImportFrom):
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_run_one_way_and_only_jobs_reach_the_jvm(layer):
    above = [f"fuzzyspark.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]] + ["pyspark"] * (layer == "core")
    found = [(file, name) for file, node in nodes(layer) for name in imported(node)]
    assert found and not [(file, name) for file, name in found if name.startswith(tuple(above))]
    assert not [(file, node.attr) for file, node in nodes(layer) if getattr(node, "attr", None) in JVM]
