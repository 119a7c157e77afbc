"""A model as a blob, and as the two C files that link it into firmware."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kws.backends import Network
from kws.export import ctext
from kws.export.blob import Section, pack_blob
from kws.export.bundle import Files, Job
from kws.export.detector_section import detector_section
from kws.export.features_section import backlog_frames, features_section
from kws.scores import SCORE_STEPS

_STATE_BYTES = 304  # a kws_pipeline_t and a kws_window_detector_t, on a 32-bit core


@dataclass(frozen=True)
class LinkedModel:
    job: Job
    blob: bytes
    label_offsets: list[int]  # in the blob
    buffer_bytes: int  # without the network's
    network_bytes: int

    @classmethod
    def of(cls, job: Job, network: Section, stand_in: Network) -> "LinkedModel":
        detector, history_frames, labels = detector_section(job, network, stand_in)
        features = features_section(job, history_frames)
        blob = pack_blob(features, detector)
        offsets = [len(blob) - len(detector.content) + offset for offset in labels]
        buffer_bytes = features.buffer_bytes + detector.buffer_bytes
        return cls(job, blob, offsets, buffer_bytes, network.buffer_bytes)

    @property
    def ram_bytes(self) -> int:
        return _STATE_BYTES + self.buffer_bytes + self.network_bytes

    def sources(self, macros: Mapping[str, int], definitions: Sequence[str]) -> Files:
        """`kws_model.h` and `kws_model.c`, with what the target adds to each."""
        prefix, notice = self.job.prefix, ctext.notice(self.job.credits)
        words = [f"{word:#010x}" for word in np.frombuffer(self.blob, "<u4").tolist()]
        labels = [
            f"(const char *){prefix}_model_blob + {offset} /* {ctext.string(label)} */"
            for label, offset in zip(self.job.model.labels, self.label_offsets, strict=True)
        ]
        source = [
            f'#include "{prefix}_spotter.h"\n',
            ctext.array(f"const char *const {prefix}_labels", labels),
            ctext.array(f"const uint32_t {prefix}_model_blob", words),
            *definitions,
        ]
        header = ctext.header(prefix, "model", {**self._macros(), **macros})
        return {
            f"src/{prefix}_model.h": (notice + header).encode(),
            f"src/{prefix}_model.c": (notice + "\n".join(source)).encode(),
        }

    def _macros(self) -> dict[str, int]:
        model, frontend = self.job.model, self.job.model.frontend
        return {
            "keywords": len(model.keywords),
            "labels": len(model.labels),
            "full_score": SCORE_STEPS * model.smoothing.mean_ticks,
            "frame_samples": frontend.frame_samples,
            "step_samples": frontend.step_samples,
            "bands": frontend.bands,
            "window_frames": model.window_frames,
            "window_samples": model.window_samples,
            "backlog_frames": backlog_frames(frontend),
            "blob_bytes": len(self.blob),
            "buffer_bytes": self.buffer_bytes,
            "network_words": self.network_bytes // 4,
        }
