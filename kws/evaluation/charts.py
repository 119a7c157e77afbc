"""Matplotlib figures as images inside a page."""

import io
import warnings
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import PercentFormatter

from kws.evaluation import page
from kws.evaluation.estimates import Estimate
from kws.evaluation.page import Html

BLUE, PALE, RED = "#2166ac", "#a9cbe6", "#d6604d"
COLOURS = [
    BLUE,
    RED,
    "#1b9e77",
    "#e6ab02",
    "#7570b3",
    "#e7298a",
    "#8c510a",
    "#17becf",
    "#555",
    "#9c3",
]


def chart(title: str, x: str, y: str, draw: Callable[[Axes], object], percent: str = "") -> Html:
    """What `draw` plots. `percent` names the axes that hold fractions: "x", "y" or "xy"."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser's fonts draw the text, not ours
        _set_style()
        figure = Figure((5.2, 3.4), layout="constrained")
        axes = figure.add_subplot(title=title, xlabel=x, ylabel=y)
        draw(axes)
        for name in percent:
            getattr(axes, f"{name}axis").set_major_formatter(PercentFormatter(1))
        if entries := len(axes.get_legend_handles_labels()[1]):
            figure.legend(loc="outside right center", ncols=1 + entries // 19, fontsize=7.5)
        image = io.BytesIO()
        figure.savefig(image, format="svg", dpi=150, metadata={"Date": None})
    return page.tag("img", src=page.data_url("image/svg+xml", image.getvalue()), alt=title)


def error_bars(estimates: Sequence[Estimate]) -> list[list[float]]:
    """Distances below and above each value, as `Axes.errorbar` takes them."""
    return [[e.value - e.low for e in estimates], [e.high - e.value for e in estimates]]


def _set_style() -> None:
    dashes = cycler(linestyle=["-", "--", ":"])
    cycle = dashes * cycler(color=COLOURS)
    matplotlib.rc("axes", grid=True, axisbelow=True, edgecolor="#9aa4b1", prop_cycle=cycle)
    matplotlib.rc("axes", titlelocation="left", titlesize=10, titleweight="bold")
    matplotlib.rc("axes.spines", top=False, right=False)
    matplotlib.rc("font", size=9)
    matplotlib.rc("grid", color="#e8ebef")
    matplotlib.rc("legend", frameon=False)
    matplotlib.rc("svg", fonttype="none", hashsalt="kws")
    matplotlib.rc("text", parse_math=False)  # a label may hold a dollar sign
