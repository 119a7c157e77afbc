"""How a learned model compares with the one that it replaces, on the same audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kws.data.corpus import log
from kws.data.segments import Segment
from kws.errors import KwsError
from kws.learning.examination import Examiner, count_events
from kws.learning.report import LearningReport, Recall
from kws.model import Model
from kws.spotter import Spotter


@dataclass(frozen=True)
class Previous:
    name: str
    model: Model

    @classmethod
    def at(cls, out: Path | None) -> Previous | None:
        if out is None or not out.exists():
            return None
        try:
            model = Model.load(out)
            Spotter(model)
        except KwsError as error:
            log.warning("there will be no comparison: %s", error)
            return None
        return cls(f"the previous {out.name}", model)

    def compared(
        self,
        new: Model,
        report: LearningReport,
        examine: Examiner,
        speech: Sequence[Segment],
    ) -> str:
        old, spotter = self.model, Spotter(self.model)
        lines, lead = [], 0.0
        for word in (one for one in report.words if one.tries and one.word in old.keywords):
            was = Recall.of([examine.take(spotter, one.take) for one in word.tries])
            now = Recall.of(word.tries)
            lead += now.quiet.value + now.noisy.value - was.quiet.value - was.noisy.value
            lines.append(
                f"{word.word!r}: {was.quiet.count} of {len(word.tries)} caught before, "
                f"{now.quiet.count} now; in noise {was.noisy.value:.0%} before, "
                f"{now.noisy.value:.0%} now."
            )
        if lines:
            amount = "as many" if abs(lead) < 1e-9 else "more" if lead > 0 else "fewer"
            lines.append(
                f"The new model catches {amount} of these takes. The old one may have been taught "
                "them, or have saved them because it caught them."
            )
        if report.on_speech:
            before = count_events(old, speech)
            lines.append(f"False accepts: {before} before, {report.on_speech.count} now.")
        if lost := [word for word in old.keywords if word not in new.keywords]:
            lines.append(f"No longer heard: {', '.join(lost)}.")
        return "\n  ".join([f"Compared with {self.name}:", *lines])
