"""The layers of docs/architecture.md."""

import ast
import graphlib
import subprocess
import sys
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path

import pytest

import kws

ROOT = Path(__file__).parent.parent
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]

# From the top down. Each string is one part: a package, or modules of kws/ that belong together.
ROWS = [
    ["cli __main__"],
    ["workflows", "learning", "compare", "bench"],
    ["firmware_host"],
    ["calibration", "export"],
    ["training", "evaluation"],
    ["data"],
    ["outputs", "server"],
    ["__init__ spotter listener classifier scanner lineup decider arbiter arming"],
    ["detectors", "audio"],
    ["model"],
    ["phones"],
    ["vocabulary"],
    [
        "window_model manifest backends graph smoothing scores windows events "
        "feature_stream samples frontend"
    ],
    ["labels word_folders arrays atomic errors extras native_stderr shipped"],
]
PLACES = {
    name: (depth, part) for depth, row in enumerate(ROWS) for part in row for name in part.split()
}
MAY_USE_TENSORFLOW = {"training", "calibration", "workflows", "compare"}

TREES = {
    ".".join([package, *path.relative_to(ROOT / folder).with_suffix("").parts]): ast.parse(
        path.read_text()
    )
    for package, folder in SETUP["package-dir"].items()
    for path in (ROOT / folder).rglob("*.py")
}


def imports(module):
    """Every module that `module` imports, in functions too."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for name in (alias.name for alias in node.names):
                if node.module == "kws" and name in kws.__all__:
                    yield getattr(kws, name).__module__
                elif name != "__version__":
                    inner = f"{node.module}.{name}"
                    yield inner if {inner, f"{inner}.__init__"} & TREES.keys() else node.module


def own_imports(module):
    names = (name for name in imports(module) if name.split(".")[0] == "kws")
    return {name if name in TREES else f"{name}.__init__" for name in names}


def part_name(module):
    return module.split(".")[1]


def test_every_package_and_module_has_a_row():
    assert {*map(part_name, TREES)} == PLACES.keys()


def test_every_package_is_in_the_wheel():
    assert {module.rpartition(".")[0] for module in TREES} == {*SETUP["packages"]}


def test_imports_run_down_and_never_along_a_row():
    def allowed(module, imported):
        (depth, part), (other_depth, other) = (PLACES[part_name(m)] for m in (module, imported))
        return other_depth > depth or other == part

    assert [(a, b) for a in TREES for b in own_imports(a) if not allowed(a, b)] == []


def test_no_modules_import_each_other():
    graph = {module: own_imports(module) for module in TREES}
    assert {*graphlib.TopologicalSorter(graph).static_order()} == TREES.keys()


def test_only_what_makes_networks_reaches_tensorflow():
    @cache
    def reaches(module):
        direct = {name.split(".")[0] for name in imports(module)} & {"tensorflow", "keras"}
        return bool(direct) or any(map(reaches, own_imports(module)))

    assert {part_name(m) for m in TREES if reaches(m)} == {*MAY_USE_TENSORFLOW, "cli"}
    assert not any(reaches(f"kws.cli.{name}") for name in ("listen", "serve", "record", "export"))


def test_the_package_imports_nothing_that_is_not_installed():
    beside = {path.stem for path in ROOT.glob("benchmarks/*.py")} | {"recipes", "benchmarks"}
    assert {name.split(".")[0] for module in TREES for name in imports(module)} & beside == set()


def test_a_public_class_name_means_one_thing():
    classes = (node for tree in TREES.values() for node in tree.body)
    counts = Counter(node.name for node in classes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1 and name[0] != "_"] == []


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numpy"}),
        (
            "listen --demo",
            {"tensorflow", "librosa", "sklearn", "matplotlib", "scipy", "onnxruntime"},
        ),
    ],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "kws", *arguments.split()]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "kws.errors" in imported
    assert imported & unwanted == set()
