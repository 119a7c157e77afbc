"""Latency as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from kws.bench.suite import BenchReport
from kws.errors import KwsError


def check_chart_name(path: Path) -> None:
    if path.suffix[1:].lower() not in FigureCanvasBase.get_supported_filetypes():
        raise KwsError(f"{path} does not name a picture format: end it in .png, .svg or .pdf")


def draw_latency(report: BenchReport, path: Path) -> None:
    cases = report.cases
    figure = Figure(figsize=(7, 1.6 + 0.4 * len(cases)), layout="constrained")
    axes = figure.subplots()
    names = [case.backend + (f", hop {case.hop_s:g} s" if case.hop_s else "") for case in cases]
    *stages, whole = cases[0].latency_ms
    ends_ms = np.zeros(len(cases))
    for stage in stages or [whole]:
        medians_ms = [case.latency_ms[stage].p50 for case in cases]
        axes.barh(names, medians_ms, left=ends_ms, label=f"{stage}, p50")
        ends_ms += medians_ms
    slow_ms = [case.latency_ms[whole].p99 for case in cases]
    axes.plot(slow_ms, names, "k|", markersize=14, label=f"{whole}, p99")
    axes.invert_yaxis()
    axes.set(title=report.machine.cpu, xlabel=f"milliseconds per {'window' if stages else 'step'}")
    figure.legend(loc="outside lower center", ncols=4, frameon=False, fontsize="small")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)
