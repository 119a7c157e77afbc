"""What was taken for what: the matrix, and each class's precision, recall and F1."""

from collections.abc import Sequence

import numpy as np

from kws.arrays import Indices
from kws.evaluation import page
from kws.evaluation.estimates import share
from kws.evaluation.page import Html, tag


def matrix(labels: Sequence[str], counts: Indices) -> Html:
    """`counts` is [true label, guessed label]."""

    def cell(truth: int, guess: int) -> Html:
        count = counts[truth, guess]
        if not count:
            return tag("td")
        depth = np.sqrt(count / counts[truth].sum())  # so that rare mistakes still show
        shade = f"rgb({'33 102 172' if truth == guess else '214 64 45'} / {depth:.2f})"
        style = f"background:{shade}" + (";color:#fff" if depth > 0.7 else "")
        return tag("td", str(count), style=style, title=f"{labels[truth]} as {labels[guess]}")

    rows = [
        tag("tr", tag("th", label), *(cell(truth, guess) for guess in range(len(labels))))
        for truth, label in enumerate(labels)
    ]
    heads = (tag("th", tag("span", label) if len(label) > 2 else label) for label in labels)
    return page.scrolling(tag("tr", tag("th"), *heads), *rows, kind="matrix")


def per_class(labels: Sequence[str], counts: Indices, intervals: bool = True) -> Html:
    def shown(right: int, total: int) -> str:
        if not total:
            return "none"
        found = share(right, total)
        interval = tag("small", f" {100 * found.low:.1f} to {100 * found.high:.1f}")
        return page.join([f"{found.value:.1%}", interval if intervals else ""])

    totals = zip(labels, counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0), strict=True)
    rows = [
        [
            label,
            f"{true:,}",
            shown(right, guessed),
            shown(right, true),
            f"{2 * right / (true + guessed):.3f}",
        ]
        for label, right, true, guessed in totals
        if true + guessed
    ]
    return page.table(["class", "clips", "precision", "recall", "F1"], rows)
