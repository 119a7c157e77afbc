"""`kws info`"""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from kws.cli import options
from kws.errors import KwsError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="M", help="the same as --model M")
    options.add_model(parser)
    parser.set_defaults(model=None)
    options.add_keywords(parser, "show how a typed keyword is pronounced")
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    if args.name and args.model:
        raise KwsError("kws info describes one model: give M or --model M")
    facts: dict[str, Any] = {}
    rows: list[tuple[str, str]] = []
    if (name := args.name or args.model) is not None or not args.keyword:
        facts |= _model_facts("default" if name is None else name)
        rows += _model_rows(facts)
    if args.keyword:
        from kws.phones.description import describe

        facts |= describe(args.keyword)
        rows += _keyword_rows(facts)
    lines = (f"{name:12}{value}".replace("\n", "\n" + " " * 12) for name, value in rows)
    print(json.dumps(facts) if args.json else "\n".join(lines))


def _model_facts(name: str) -> dict[str, Any]:
    from kws.backends import open_network
    from kws.frontend import RATE_HZ
    from kws.model import Model

    model = Model.load(name)
    facts: dict[str, Any] = {"labels": model.labels, "thresholds": {}, "provenance": {}}
    if window := model.window:
        open_network(window)  # refuses a damaged one
        thresholds = dict(zip(window.keywords, window.smoothing.thresholds, strict=True))
        facts |= {
            "thresholds": {word: thresholds[word] for word in model.window_keywords},
            "calm_threshold": window.smoothing.quiet_threshold,
            "window_s": window.window_samples / RATE_HZ,
            "frames": window.window_frames,
            "bands": window.frontend.bands,
            "hop_s": window.hop_s,
            "provenance": window.provenance,
        }
    if model.phones:
        from kws.phones.description import describe_learned

        learned = describe_learned(model.phones, model.learned)
        facts["learned"] = learned | {"provenance": model.provenance}
    return facts


def _model_rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    credits = []
    if learned := facts.get("learned"):
        for keyword in learned["keywords"]:
            yield "learned", keyword["label"]
            yield "heard as", "\n".join(keyword["pronunciations"])
        credits += [*learned["provenance"].get("credits", ()), *learned["network_credits"]]
    if facts["thresholds"]:
        yield from _window_rows(facts).items()
        credits += facts["provenance"].get("credits", ())
    if credits:
        yield "credits", "\n".join(dict.fromkeys(credits))


def _window_rows(facts: dict[str, Any]) -> dict[str, str]:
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
    return rows


def _keyword_rows(facts: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for keyword in facts["typed_keywords"]:
        yield "keyword", keyword["label"]
        yield (
            "guessed as" if keyword["guessed"] else "said as",
            "\n".join(keyword["pronunciations"]),
        )
    for line in facts["advice"]:
        yield "advice", line
    network = facts["phone_network"]
    text = "int8, {weight_bytes:,} bytes of weights, {macs_per_s:,} MACs a second"
    yield "network", text.format(**network)
    if network["credits"]:
        yield "credits", "\n".join(network["credits"])
