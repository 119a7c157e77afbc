"""The import rules of docs/architecture.md."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
OUTER = {"calibration", "export", "firmware_host"}
OFF_DEVICE = OUTER | {"bench", "cli", "compare", "evaluation", "learning", "training"}
MODEL_MAKING = {"calibration", "evaluation", "training"}


def imported_parts(files):
    assert files
    parts = set()
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_text()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(prefix + alias.name).split(".") for alias in node.names]
            parts |= {name[1] for name in names if name[0] == "kws" and len(name) > 1}
    return parts


@pytest.mark.parametrize(
    ("pattern", "forbidden"),
    [
        ("kws/[!_]*.py", OFF_DEVICE),
        ("kws/audio/*.py", OFF_DEVICE),
        ("kws/outputs/*.py", OFF_DEVICE),
        ("kws/training/*.py", OFF_DEVICE - MODEL_MAKING),
        ("kws/learning/*.py", OFF_DEVICE - MODEL_MAKING - {"learning"}),
        ("kws/evaluation/*.py", OFF_DEVICE - {"evaluation", "training"}),
        ("kws/compare/*.py", OFF_DEVICE - {"compare", "evaluation", "training"}),
        ("kws/bench/*.py", OFF_DEVICE - {"bench"}),
        ("calibration/*.py", OFF_DEVICE - MODEL_MAKING),
        ("export/*.py", OFF_DEVICE - {"export"}),
        ("firmware_host/*.py", OFF_DEVICE - {"export", "firmware_host"}),
    ],
)
def test_imports_run_one_way(pattern, forbidden):
    assert imported_parts(list(ROOT.glob(pattern))) & forbidden == set()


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
