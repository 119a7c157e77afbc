"""A job as a blob, and as the C files that link it into firmware."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from kws.export import ctext
from kws.export.blob import DetectorSection, Section, pack_blob, section_offsets
from kws.export.bundle import Files
from kws.export.decider_section import decider_section
from kws.export.features_section import backlog_frames, features_section
from kws.export.job import Job, WindowPart
from kws.export.known_answers import Run
from kws.export.phone_section import phone_section
from kws.export.window_section import window_section
from kws.scores import SCORE_STEPS

# The sizes of structs on a 32-bit core.
_PIPELINE_BYTES, _DECIDER_BYTES, _WORD_BYTES, _CHAIN_BYTES = 160, 1048, 32, 32
_DETECTOR_BYTES, _TUNABLE_WINDOW_BYTES, _PHONE_DETECTOR_BYTES = 144, 200, 1008


@dataclass(frozen=True)
class LinkedModel:
    job: Job
    blob: bytes
    detectors: list[DetectorSection]
    label_offsets: list[int]  # in the blob
    buffer_bytes: int  # without the networks'
    network_bytes: int

    @classmethod
    def of(
        cls, job: Job, networks: Sequence[Section], stand_in: Callable[[bytes], Run]
    ) -> LinkedModel:
        """`networks` has a section for each of the job's parts."""
        detectors = [
            window_section(job, part, network, stand_in(part.tflite))
            if isinstance(part, WindowPart)
            else phone_section(job, part, network, stand_in(part.tflite))
            for part, network in zip(job.parts, networks, strict=True)
        ]
        sections = [
            features_section(job.frontend, max(one.history_frames for one in detectors)),
            *([decider_section(job)] if job.needs_decider else []),
            *(one.section for one in detectors),
        ]
        blob = pack_blob(*sections)
        starts = section_offsets(blob)[-len(detectors) :]
        labels = [
            start + offset
            for start, detector in zip(starts, detectors, strict=True)
            for offset in detector.label_offsets
        ]
        own, taken = (sum(one.buffer_bytes for one in these) for these in (sections, networks))
        return cls(job, blob, detectors, labels, own, taken)

    @property
    def ram_bytes(self) -> int:
        structs = _DETECTOR_BYTES
        if self.job.needs_decider:
            largest = _PHONE_DETECTOR_BYTES if self.job.phones else _TUNABLE_WINDOW_BYTES
            structs = _DECIDER_BYTES + sum(
                largest + _WORD_BYTES * one.words + _CHAIN_BYTES * one.chains
                for one in self.detectors
            )
        return _PIPELINE_BYTES + structs + self.buffer_bytes + self.network_bytes

    def sources(
        self,
        macros: Mapping[str, int | str],
        definitions: Sequence[str],
        includes: Sequence[str] = (),
    ) -> Files:
        """`kws_config.h`, `kws_model.h` and `kws_model.c`, with what the target adds to those."""
        job, prefix, notice = self.job, self.job.prefix, ctext.notice(self.job.credits)
        words = [f"{word:#010x}" for word in np.frombuffer(self.blob, "<u4").tolist()]
        names = [label for part in job.parts for label in part.labels]
        labels = [
            f"(const char *){prefix}_model_blob + {offset} /* {ctext.string(label)} */"
            for label, offset in zip(names, self.label_offsets, strict=True)
        ]
        source = [
            f'#include "{prefix}_spotter.h"\n',
            ctext.array(f"const char *const {prefix}_labels", labels),
            ctext.array(f"const uint32_t {prefix}_model_blob", words),
            *definitions,
        ]
        parts = {"with_decider": int(job.needs_decider), "with_phones": int(bool(job.phones))}
        texts = {
            "config.h": ctext.header(prefix, "config", parts),
            "model.h": ctext.header(prefix, "model", {**self._macros(), **macros}, includes),
            "model.c": "\n".join(source),
        }
        return {f"src/{prefix}_{name}": (notice + text).encode() for name, text in texts.items()}

    def _macros(self) -> dict[str, int]:
        job, frontend = self.job, self.job.frontend
        labels = len(self.label_offsets)
        macros = {
            "keywords": labels - 2 * len(job.windows),
            "labels": labels,
            "detectors": len(self.detectors),
            "words": sum(one.words for one in self.detectors),
            "chains": sum(one.chains for one in self.detectors),
            "frame_samples": frontend.frame_samples,
            "step_samples": frontend.step_samples,
            "bands": frontend.bands,
            "backlog_frames": backlog_frames(frontend),
            "blob_bytes": len(self.blob),
            "buffer_bytes": self.buffer_bytes,
            "network_words": self.network_bytes // 4,
        }
        if len(job.parts) == len(job.windows) == 1:
            model = job.windows[0].model
            macros["full_score"] = SCORE_STEPS * model.smoothing.mean_ticks
            macros["window_frames"] = model.window_frames
            macros["window_samples"] = model.window_samples
        return macros
