"""The rules that docs/architecture.md states."""

import ast

import pytest

from tests.support import ROOT

PACKAGE = ROOT / "fuzzyspark"
LAYERS = ["core", "engine", "ml", "plots", "lake"]
JVM = {"sparkContext", "rdd", "_jvm", "_jsc", "_jdf", "_jsparkSession"}

BASICS = {"errors", "rows", "sums", "passes", "serialization"}
# What each room of core may import of the others, beside the basics.
CORE_ROOMS = {
    "numerics": set(),
    "preprocessing": {"numerics"},
    "fitted": {"numerics", "preprocessing"},
    "cmeans": {"numerics", "fitted"},
    "hierarchical": {"numerics", "fitted"},
    "dbscan": {"numerics", "fitted"},
    "ensemble": {"numerics", "fitted", "preprocessing", "hierarchical", "dbscan", "cmeans.api"},
    "validity": {"numerics", "fitted", "cmeans.api"},
    "diagnostics": {"numerics", "fitted", "preprocessing", "cmeans.api"},
}


def nodes(folder):
    paths = sorted((PACKAGE / folder).rglob("*.py"))
    assert paths
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text())):
            yield str(path.relative_to(PACKAGE)), node


def imports(folder):
    """Each file, with each dotted name that it imports."""
    for file, node in nodes(folder):
        if isinstance(node, ast.ImportFrom):
            yield from ((file, f"{node.module}.{alias.name}") for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((file, alias.name) for alias in node.names)


def imports_from(folder, package, allowed=()):
    """Those of `package`, but for its `allowed` parts."""
    allowed = tuple(f"{package}.{part}." for part in allowed)
    return [
        (file, name)
        for file, name in imports(folder)
        if f"{name}.".startswith(f"{package}.") and not f"{name}.".startswith(allowed)
    ]


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_run_one_way(layer):
    for above in LAYERS[LAYERS.index(layer) + 1 :]:
        assert not imports_from(layer, f"fuzzyspark.{above}")


def test_core_never_imports_spark():
    assert not imports_from("core", "pyspark")


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_only_jobs_reach_the_jvm(layer):
    """But for the look at a plan and the broadcast of a large model, which fall back."""
    users = {file for file, node in nodes(layer) if getattr(node, "attr", None) in JVM}
    assert users <= {"engine/parquet/plan.py", "engine/shipping.py"}


def test_every_room_of_core_has_its_rule():
    assert {path.parent.name for path in PACKAGE.glob("core/*/__init__.py")} == CORE_ROOMS.keys()


@pytest.mark.parametrize("room", CORE_ROOMS)
def test_the_rooms_of_core_keep_apart(room):
    assert not imports_from(f"core/{room}", "fuzzyspark.core", {room, *BASICS, *CORE_ROOMS[room]})


@pytest.mark.parametrize(
    ("folder", "package"),
    [
        ("engine/ingest", "engine.dbscan"),
        ("ml/params", "ml.saving"),
        ("ml/saving", "ml.base"),
        ("lake/reading", "lake.commandline"),
        ("lake/publishing", "lake.commandline"),
        ("lake/publishing", "lake.reading"),
    ],
)
def test_the_rooms_of_the_other_layers_keep_apart(folder, package):
    assert not imports_from(folder, f"fuzzyspark.{package}")


@pytest.mark.parametrize("layer", ["plots", "lake"])
def test_the_outer_layers_use_only_what_ml_declares(layer):
    assert not imports_from(layer, "fuzzyspark.ml", {"api", "interface"})
    private = {name for _, node in nodes("ml") for name in names_defined_by(node) if is_private(name)}
    used = [(file, node.attr) for file, node in nodes(layer) if is_attribute_of_another(node) and node.attr in private]
    assert len(private) > 50 and not used


def test_argparse_is_used_in_one_file_and_by_its_public_names():
    assert {file for file, _ in imports_from("lake", "argparse")} == {"lake/commandline/parsing.py"}
    assert not [
        node.attr for _, node in nodes("lake/commandline") if is_attribute_of_another(node) and is_private(node.attr)
    ]


def names_defined_by(node):
    if isinstance(node, ast.FunctionDef):
        return [node.name]
    if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
        return [node.id if isinstance(node, ast.Name) else node.attr]
    return []


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def is_attribute_of_another(node):
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", None) != "self"
