"""The README's chart."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

OURS, THEIRS, INK = "#1f6feb", "#9aa4af", "#24292f"
STYLE = {"svg.hashsalt": "kws", "svg.fonttype": "none", "text.color": INK, "font.size": 10}


def draw_comparison(panels: dict[str, dict[str, float]], caption: str, path: Path) -> None:
    """A panel of bars for each measure, from shares of a core by engine."""
    rows = max(map(len, panels.values()))
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(8, 0.9 + 0.3 * rows), layout="constrained")
        for axes, (title, shares) in zip(
            figure.subplots(ncols=len(panels), sharey=True), panels.items(), strict=True
        ):
            colours = [OURS if engine.startswith("kws") else THEIRS for engine in shares]
            bars = axes.barh(list(shares), list(shares.values()), color=colours, height=0.7)
            axes.bar_label(bars, fmt="{:.3%}", padding=4)
            axes.set_title(title, loc="left", fontweight="bold", fontsize="medium")
            axes.set(xticks=[], xlim=(0, 1.25 * max(shares.values())))
            axes.yaxis.set_inverted(True)
            axes.tick_params(length=0)
            axes.spines[:].set_visible(False)
        figure.supxlabel(f"{caption}; shorter is better", fontsize="small")
        figure.savefig(path, metadata={"Date": None})
