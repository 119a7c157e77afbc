"""Results as tables that read well both in a terminal and as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple

from kws.bench.latency import WHOLE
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
    first = report.cases[0]
    settings = ["back end", "hop"] if first.hop_s else ["back end"]
    latency, load = [], []
    for case in report.cases:
        setting = [case.backend, f"{case.hop_s:g} s"] if case.hop_s else [case.backend]
        for stage, percentiles in case.latency_ms.items():
            latency.append([*setting, stage, *(f"{ms:.3f}" for ms in astuple(percentiles))])
        load.append([*setting, f"{case.cpu_flat_out:.3%}", f"{case.cpu_real_time:.3%}"])
    startup = []
    for backend, cost in report.startup.items():
        memory = f"{cost.peak_memory_mb:.0f} MB" if cost.peak_memory_mb else "not reported"
        startup.append([backend, f"{cost.cold_start_s:.2f} s", memory])
    facts = {"model": report.model, "keywords": ", ".join(report.keywords), "audio": report.audio}
    measured = "; ".join(f"{name}: {value}" for name, value in facts.items() if value)
    parts = [
        f"{report.machine}\n{measured[0].upper()}{measured[1:]}",
        f"Latency per {'window' if WHOLE in first.latency_ms else 'step'}, in milliseconds:",
        table([*settings, "stage", "p50", "p95", "p99", "worst"], latency, len(settings) + 1),
        f"Share of one core, fed {CHUNK_S * 1000:g} ms at a time:",
        table([*settings, "flat out", "real-time pace"], load, len(settings)),
        "A new process:",
        table(["back end", "cold start", "peak memory"], startup),
    ]
    return "\n\n".join(parts)
