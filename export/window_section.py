"""A window detector's settings, labels and network, as a kws_window_detector_spec_t."""

import numpy as np

from kws.detectors import background, prominence, quiet, window
from kws.export.blob import DetectorSection, Packer, Section, SectionKind, buffer_bytes
from kws.export.decider_section import SENSITIVITIES, add_words
from kws.export.job import Job, WindowPart
from kws.export.known_answers import Run, known_events, known_scores
from kws.frontend import RATE_HZ


def window_section(job: Job, part: WindowPart, network: Section, stand_in: Run) -> DetectorSection:
    """`stand_in` gives the self-test's answers: it must round as the exported network will."""
    model, grid, smoothing = part.model, part.grid, part.model.smoothing
    keywords = len(model.keywords)
    seed, scores = known_scores(stand_in, part.graph.input.shape)

    packer = Packer("3I6H4H2H2h3I3I3I")
    labels = [*map(packer.add_text, model.labels)]
    content = packer.pack(
        model.window_frames,
        grid.tick_frames,
        grid.hop_samples,
        keywords,
        smoothing.mean_ticks,
        smoothing.gate_steps,
        smoothing.release_steps,
        smoothing.hold_ticks,
        smoothing.refractory_ticks,
        background.SPEECH_SCORE,
        background.least_speech_ticks(grid, model.window_frames),
        background.MARGIN_STEPS,
        background.TICKS_PER_STEP,
        prominence.SIDE_TICKS * grid.tick_frames * model.needs_prominence,
        prominence.first_band(model.frontend.bands),
        quiet.LOUDEST_FEATURE,
        quiet.RISE_STEPS,
        seed,
        *known_events(part),
        packer.add_array("u4", labels),
        packer.add_array("u2", np.transpose(part.threshold_sums)),
        packer.add_array("i1", scores),
        *packer.add_section(network),
    )
    run_ticks = max(grid.next_hop(0), (window.CATCH_UP_TICKS + 1) * job.needs_decider)
    back_ticks = max(run_ticks - 1, prominence.LEAD_TICKS * model.needs_prominence)
    buffers = buffer_bytes([run_ticks * keywords, smoothing.mean_ticks * keywords])
    plain = DetectorSection(
        Section(SectionKind.WINDOW_DETECTOR, content, buffers),
        model.window_frames + back_ticks * grid.tick_frames,
        labels,
    )
    return _tunable(job, part, plain) if job.needs_decider else plain


def _tunable(job: Job, part: WindowPart, base: DetectorSection) -> DetectorSection:
    """A kws_tunable_window_spec_t."""
    keywords, calibrated = part.model.keywords, part.model.smoothing
    sums = (
        smoothing.at_sensitivity(sensitivity).threshold_sums
        for smoothing in (calibrated, calibrated.armed())
        for sensitivity in SENSITIVITIES
    )
    packer = Packer("I2i2I3I")
    words, _ = add_words(packer, job, keywords)
    thresholds = packer.add_array("u2", [[*speech, max(silent)] for silent, speech in sums])
    kind, offset, size = packer.add_section(base.section)
    gap = (round(seconds * RATE_HZ / job.frontend.step_samples) for seconds in window.GAP_S)
    content = packer.pack(window.CATCH_UP_TICKS, *gap, words, thresholds, kind, offset, size)
    buffers = base.section.buffer_bytes + buffer_bytes([4 * len(keywords)])
    return DetectorSection(
        Section(SectionKind.TUNABLE_WINDOW, content, buffers),
        base.history_frames,
        [offset + label for label in base.label_offsets],
        words=len(keywords),
    )
