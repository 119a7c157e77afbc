"""The data files from 0.1.0, which README.md describes."""

import csv
import re
from pathlib import Path

HERE = Path(__file__).parent
SPEECH = HERE / "speech.flac"
MODELS = {name: HERE / f"{name}.kws" for name in ("trained", "learned")}
EXAMPLES = dict(
    re.findall(r"^## (\w+)\n.*?^```\w+\n(.*?)^```", (HERE / "manual.md").read_text(), re.M | re.S)
)


def detections(model, hop=0.5, backend="litert"):
    """Label, time and score of each."""
    _, *rows = csv.reader((HERE / "detections.csv").read_text().splitlines())
    found = [
        (label, float(time), float(score))
        for *run, label, time, score in rows
        if run == [model, str(hop), backend]
    ]
    assert found
    return found


def labels(model):
    return [label for label, _, _ in detections(model)]
