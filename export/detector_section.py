"""A window detector's settings, labels and network, as a kws_window_detector_spec_t."""

from typing import NamedTuple

import numpy as np

from kws.backends import Network
from kws.detectors import background
from kws.export.blob import Packer, Section, SectionKind, buffer_bytes
from kws.export.bundle import Job
from kws.export.known_answers import known_events, known_scores


class DetectorSection(NamedTuple):
    section: Section
    history_frames: int  # that the feature stream must keep for it
    label_offsets: list[int]


def detector_section(job: Job, network: Section, stand_in: Network) -> DetectorSection:
    """`stand_in` gives the self-test's answers: it must round as the exported network will."""
    grid, smoothing, window_frames = job.grid, job.smoothing, job.model.window_frames
    keywords, hop_ticks = len(job.model.keywords), grid.next_hop(0)
    seed, scores = known_scores(stand_in, job.graph.input.size)

    packer = Packer("3I6H4H3I3I3I")
    labels = [packer.add(label.encode(errors="replace") + b"\0") for label in job.model.labels]
    content = packer.pack(
        window_frames,
        grid.tick_frames,
        grid.hop_samples,
        keywords,
        smoothing.mean_ticks,
        smoothing.gate_steps,
        smoothing.release_steps,
        smoothing.hold_ticks,
        smoothing.refractory_ticks,
        background.SPEECH_SCORE,
        background.least_speech_ticks(grid, window_frames),
        background.MARGIN_STEPS,
        background.TICKS_PER_STEP,
        seed,
        *known_events(job),
        packer.add_array("u4", labels),
        packer.add_array("u2", np.transpose(smoothing.threshold_sums)),
        packer.add_array("i1", scores),
        *packer.add_section(network),
    )
    buffers = buffer_bytes([hop_ticks * keywords, smoothing.mean_ticks * keywords])
    return DetectorSection(
        Section(SectionKind.WINDOW_DETECTOR, content, buffers),
        grid.history_frames(window_frames),
        labels,
    )
