"""Loss and validation accuracy, epoch by epoch."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from kws.errors import KwsError
from kws.evaluation import page
from kws.evaluation.charts import chart
from kws.evaluation.page import Html
from kws.model import Model
from kws.window_model import WindowModel

History = Sequence[Mapping[str, float]]


def training_charts(history: History) -> list[Html]:
    def curve(key: str, title: str, percent: str = "") -> Html:
        def draw(axes: Axes) -> None:
            axes.plot(range(1, len(history) + 1), [epoch[key] for epoch in history], ".-")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))

        return chart(title, "epoch", "", draw, percent)

    return [
        curve("loss", "Training loss"),
        curve("validation_accuracy", "Validation accuracy", "y"),
    ]


def save_curves(model: Model, path: Path) -> None:
    """Write the model's training curves as one HTML page."""
    leads: list[str] = []
    sections: list[Html] = []
    if model.learned:
        words = ", ".join(keyword.label for keyword in model.learned)
        leads.append(f"No network was trained for the words learned from takes: {words}.")
    if model.window and (curves := _curves(model.window)):
        lead, sections = curves
        leads.append(lead)
    if not leads:
        raise KwsError("the model holds no training history: train it with kws train")
    page.save(path, "Training curves", " ".join(leads), *sections)


def _curves(model: WindowModel) -> tuple[str, list[Html]] | None:
    """A sentence, and the charts and table under it."""
    try:
        history = model.provenance["training"]["history"]
        rows = [
            [str(number), f"{epoch['loss']:.4f}", f"{epoch['validation_accuracy']:.2%}"]
            for number, epoch in enumerate(history, 1)
        ]
    except KeyError, TypeError, ValueError, OverflowError:
        rows = []
    if not rows:
        return None
    lead = (
        f"The float network for {', '.join(model.keywords)} ended epoch {len(history)} at "
        f"{rows[-1][-1]} on validation clips. The loss is on augmented audio."
    )
    numbers = page.beside(page.table(["epoch", "loss", "validation accuracy"], rows))
    every_epoch = page.tag("details", page.tag("summary", "Every epoch"), numbers)
    return lead, [page.beside(*training_charts(history)), every_epoch]
