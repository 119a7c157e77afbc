"""`kws bench`"""

import argparse
import json
from pathlib import Path

from kws.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_spotting(parser)
    # These two replace the usual options of those names.
    cases = parser.add_argument_group("the cases to compare", conflict_handler="resolve")
    cases.add_argument(
        "--hop",
        type=float,
        nargs="+",
        default=[0.5, 0.25, 0.1],
        metavar="SECONDS",
        help="a model's hops to measure; default 0.5 0.25 0.1",
    )
    cases.add_argument(
        "--backend", choices=("litert", "onnx"), help="default: each that is installed"
    )
    parser.add_argument(
        "--input", type=Path, metavar="FILE", help="a recording to use in place of noise"
    )
    parser.add_argument(
        "--seconds",
        type=options.positive_float,
        default=4.0,
        help="the length of each run at real-time pace; default 4",
    )
    parser.add_argument(
        "--chart", type=Path, metavar="FILE", help="draw the latencies (needs matplotlib)"
    )
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from kws.bench.suite import installed_backends, run_suite
    from kws.bench.tables import report_text

    if args.chart:
        from kws.bench.chart import check_chart_name, draw_latency

        check_chart_name(args.chart)
    backends = [args.backend] if args.backend else installed_backends()
    report = run_suite(
        options.spotter_arguments(args), backends, args.hop, args.seconds, args.input
    )
    print(json.dumps(report.as_json()) if args.json else report_text(report))
    if args.chart:
        draw_latency(report, args.chart)
