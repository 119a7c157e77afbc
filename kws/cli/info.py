"""`kws info`"""

import argparse
import json
from typing import Any

from kws.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="M", help="the same as --model M")
    options.add_model(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from kws.backends import open_network
    from kws.frontend import RATE_HZ
    from kws.model import Model

    model = Model.load(args.name or args.model)
    open_network(model)  # refuses a damaged one
    facts = {
        "labels": model.labels,
        "thresholds": dict(zip(model.keywords, model.smoothing.thresholds, strict=True)),
        "calm_threshold": model.smoothing.quiet_threshold,
        "window_s": model.window_samples / RATE_HZ,
        "frames": model.window_frames,
        "bands": model.frontend.bands,
        "hop_s": model.hop_s,
        "provenance": model.provenance,
    }
    print(json.dumps(facts) if args.json else _as_text(facts))


def _as_text(facts: dict[str, Any]) -> str:
    provenance = facts["provenance"]
    rows = {
        "keywords": ", ".join(f"{word} ({at:.2f})" for word, at in facts["thresholds"].items()),
        "in quiet": "a score of {calm_threshold:.2f} is enough".format(**facts),
        "window": "{window_s:.2f} s of {frames} x {bands} log-mel, every {hop_s:g} s".format(
            **facts
        ),
    }
    if size := provenance.get("size"):
        text = "int8, {weight_bytes:,} bytes of weights, {macs:,} MACs a window"
        rows["network"] = text.format(**size)
    if scores := provenance.get("validation"):
        text = "{int8_accuracy:.2%} int8, {float_accuracy:.2%} float, on {clips:,} clips"
        rows["validation"] = text.format(**scores)
    if evidence := provenance.get("thresholds"):
        text = "for {false_accepts_per_hour:g} false accepts an hour; {events} in {hours:.2f} h"
        rows["thresholds"] = text.format(**evidence)
    if credits := provenance.get("credits"):
        rows["credits"] = "\n            ".join(credits)
    return "\n".join(f"{name:12}{value}" for name, value in rows.items())
