"""Draw the README's picture of the demo recording being heard: python benchmarks/picture.py"""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from peers_chart import INK, OURS, STYLE

from kws import read_file
from kws.audio.files import DEMO
from kws.backends import open_network
from kws.detectors.smoother import Candidate
from kws.detectors.window import WindowDetector
from kws.frontend import RATE_HZ
from kws.model import load_window
from kws.scanner import Scanner
from kws.scores import SCORE_STEPS
from kws.windows import Grid

OUT = Path(__file__).parents[1] / "docs/listening.png"


def main() -> None:
    samples, model = read_file(DEMO), load_window()
    detector = WindowDetector(model, open_network(model))
    candidates: list[Candidate] = []
    detector.on_candidate = candidates.append
    scanner = Scanner([detector])
    detections = scanner.feed(samples) + scanner.flush()
    frontend = model.frontend
    tick_s = Grid.of(frontend).tick_samples / RATE_HZ

    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(8, 2.7), layout="constrained")
        sound, scores = figure.subplots(2, sharex=True)
        extent = (0, len(samples) / RATE_HZ, 0, frontend.bands)
        sound.imshow(
            frontend.features(samples).T, "Blues", aspect="auto", origin="lower", extent=extent
        )
        sound.set(ylabel="log-mel", yticks=[])
        heights = [max(one.scores) / SCORE_STEPS for one in candidates]
        scores.bar([one.tick * tick_s for one in candidates], heights, 0.07, color=OURS)
        scores.set(
            ylabel="score", xlabel="seconds", ylim=(0, 1.45), yticks=[0, 1], xlim=(0.5, None)
        )
        for found in detections:
            scores.plot(found.time, 1.13, "v", color=INK)
            scores.text(found.time + 0.1, 1.13, found.label, va="center", fontweight="bold")
        for axes in (sound, scores):
            axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(OUT, dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    main()
