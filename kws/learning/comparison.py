"""How a learned model compares with the one that it replaces, on the same audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kws.backends import open_network
from kws.data.corpus import log
from kws.data.segments import Segment
from kws.data.takes import Take
from kws.errors import KwsError
from kws.evaluation.replay import trace_scores
from kws.learning.report import LearningReport, scan_takes, share_caught
from kws.model import load_window
from kws.window_model import WindowModel
from kws.windows import SHORTEST_HOP_S


@dataclass(frozen=True)
class Previous:
    name: str
    model: WindowModel

    @classmethod
    def at(cls, out: Path | None) -> "Previous | None":
        if out is None or not out.exists():
            return None
        try:
            model = load_window(out)
            open_network(model)
        except KwsError as error:
            log.warning("there will be no comparison: %s", error)
            return None
        return cls(f"the previous {out.name}", model)

    def compared(
        self,
        new: WindowModel,
        report: LearningReport,
        held_out: Sequence[Take],
        speech: Sequence[Segment],
    ) -> str:
        old = self.model
        quiet, loud = scan_takes(old, held_out)
        lines, lead = [], 0.0
        for now in (now for now in report.words if now.word in old.keywords):
            was, noisy = (share_caught(old, now.word, scans[now.word]) for scans in (quiet, loud))
            lead += now.quiet.value + now.noisy.value - was.value - noisy.value
            lines.append(
                f"{now.word!r}: {was.count} of {was.total:.0f} caught before, {now.quiet.count} "
                f"now; in noise {noisy.value:.0%} before, {now.noisy.value:.0%} now."
            )
        if lines:
            amount = "as many" if abs(lead) < 1e-9 else "more" if lead > 0 else "fewer"
            lines.append(
                f"The new model catches {amount} of these takes. The old one may have been taught "
                "them, or have saved them because it caught them."
            )
        if speech:
            audio = (piece for segment in speech for piece in segment.pieces())
            events = trace_scores(old, audio, SHORTEST_HOP_S).detections(
                old.keywords, old.smoothing
            )
            lines.append(f"False accepts: {len(events)} before, {report.false_accepts.count} now.")
        if lost := [word for word in old.keywords if word not in new.keywords]:
            lines.append(f"No longer heard: {', '.join(lost)}.")
        return "\n  ".join([f"Compared with {self.name}:", *lines])
