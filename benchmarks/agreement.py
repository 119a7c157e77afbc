"""How closely two listeners' detections match."""

from collections.abc import Sequence
from dataclasses import dataclass

from kws.events import Detection

BLOCK_S = 0.2  # the phone detector's shortest step


@dataclass(frozen=True)
class Agreement:
    shared: int
    events: int  # heard by either listener

    @classmethod
    def of(
        cls, ours: Sequence[Detection], theirs: Sequence[Detection], tolerance_s: float = 0.1
    ) -> Agreement:
        """An event is shared if both give it the same label within `tolerance_s`."""
        unmatched = list(theirs)
        for one in ours:
            for other in unmatched:
                if one.label == other.label and round(abs(one.time - other.time), 6) <= tolerance_s:
                    unmatched.remove(other)
                    break
        return cls(len(theirs) - len(unmatched), len(ours) + len(unmatched))

    @property
    def share(self) -> float:
        return self.shared / self.events
