"""Results as tables that read well both in a terminal and as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple

from kws.bench.load import CHUNK_S
from kws.bench.suite import BenchReport


def table(header: Sequence[str], rows: Iterable[Sequence[str]], labels: int = 1) -> str:
    """The first `labels` columns are words, set to the left; the rest are set to the right."""
    lines = [header, *rows]
    columns = []
    for number, cells in enumerate(zip(*lines, strict=True)):
        width = max(3, *map(len, cells))
        align, rule = (str.ljust, "-") if number < labels else (str.rjust, ":")
        title, *body = (align(cell, width) for cell in cells)
        columns.append([title, rule.rjust(width, "-"), *body])
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def report_text(report: BenchReport) -> str:
    latency, load = [], []
    for case in report.cases:
        setting = [case.backend, f"{case.hop_s:g} s"]
        for stage, percentiles in case.latency_ms.items():
            latency.append([*setting, stage, *(f"{ms:.3f}" for ms in astuple(percentiles))])
        load.append([*setting, f"{case.cpu_flat_out:.3%}", f"{case.cpu_real_time:.3%}"])
    startup = []
    for backend, cost in report.startup.items():
        memory = f"{cost.peak_memory_mb:.0f} MB" if cost.peak_memory_mb else "not reported"
        startup.append([backend, f"{cost.cold_start_s:.2f} s", memory])
    parts = [
        f"{report.machine}\nModel: {report.model}; audio: {report.audio}",
        "Latency per window, in milliseconds:",
        table(["back end", "hop", "stage", "p50", "p95", "p99", "worst"], latency, labels=3),
        f"Share of one core, fed {CHUNK_S * 1000:g} ms at a time:",
        table(["back end", "hop", "flat out", "real-time pace"], load, labels=2),
        "A new process:",
        table(["back end", "cold start", "peak memory"], startup),
    ]
    return "\n\n".join(parts)
