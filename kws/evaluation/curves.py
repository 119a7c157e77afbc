"""Loss and validation accuracy, epoch by epoch."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from kws.errors import KwsError
from kws.evaluation import page
from kws.evaluation.charts import chart
from kws.evaluation.page import Html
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


def save_curves(model: WindowModel, path: Path) -> None:
    """Write the model's training curves as one HTML page."""
    try:
        history = model.provenance["training"]["history"]
        rows = [
            [str(number), f"{epoch['loss']:.4f}", f"{epoch['validation_accuracy']:.2%}"]
            for number, epoch in enumerate(history, 1)
        ]
    except (KeyError, TypeError, ValueError, OverflowError):
        rows = []
    if not rows:
        raise KwsError("the model holds no training history: train it with kws train")
    lead = (
        f"The float network for {', '.join(model.keywords)} ended epoch {len(history)} at "
        f"{rows[-1][-1]} on validation clips. The loss is on augmented audio."
    )
    numbers = page.beside(page.table(["epoch", "loss", "validation accuracy"], rows))
    every_epoch = page.tag("details", page.tag("summary", "Every epoch"), numbers)
    page.save(path, "Training curves", lead, page.beside(*training_charts(history)), every_epoch)
