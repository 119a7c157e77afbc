"""A phone detector's settings, keywords and network, as a kws_phone_detector_spec_t."""

import math
import struct

import numpy as np

from kws.detectors import phones
from kws.export.blob import (
    DetectorSection,
    Packer,
    Section,
    SectionKind,
    buffer_bytes,
    q16,
    samples,
)
from kws.export.decider_section import SENSITIVITIES, add_words
from kws.export.enrolment_section import enrolment_section
from kws.export.job import Job, PhonePart
from kws.export.known_answers import Run, known_checksum, known_path
from kws.phones import search, trellis
from kws.phones.enrolment import Enrolment
from kws.phones.inventory import BLANK, EMBEDDING, OUTPUTS, STARTS_WORD, Pronunciation, tokens
from kws.phones.keywords import STRICTEST_SHARE
from kws.phones.network import BLOCK_FRAMES, STRIDE
from kws.phones.templates import NATS_PER_STEP, Template
from kws.smoothing import decades

_BLOCK_ROWS = BLOCK_FRAMES // STRIDE
_FULL_MATCH, _SCORE_BITS, _FIRST_OF_WORD = 32768, 24, 0x80  # as in the C
_PHONES_PER_SPARE_CHAIN = 4
_COSTS, _SEARCH = struct.Struct("<4I8iIi"), struct.Struct(f"<2Ii4Hi{_SCORE_BITS}H")


def phone_section(job: Job, part: PhonePart, network: Section, stand_in: Run) -> DetectorSection:
    """`stand_in` gives the self-test's answers: it must round as the exported network will."""
    model, keywords = part.model, part.keywords
    ways = [way for keyword in keywords for way in keyword.pronunciations]
    spare_chains = math.ceil(part.spare_phones / _PHONES_PER_SPARE_CHAIN)
    state = b"".join(tensor.tobytes() for tensor in model.silent_state)
    armed_nats = phones.armed_nats(keywords)
    known_frames, known_cost, known_score = known_path(part)

    packer = Packer(f"4I2i{_COSTS.size}s{_SEARCH.size}s{len(SENSITIVITIES)}i3I2Ii4H3Ii4I3I3I")
    words, labels = add_words(packer, job, part.labels)
    content = packer.pack(
        BLOCK_FRAMES,
        STRIDE,
        phones.CATCH_UP_BLOCKS,
        phones.TAIL_FRAMES * model.frontend.step_samples,
        samples(phones.LAG_S),
        samples(phones.LAST_PHONE_S),
        _frame_costs(part),
        _search(),
        *(q16(decades(sensitivity) * model.nats_per_decade) for sensitivity in SENSITIVITIES),
        len(part.labels),
        len(ways),
        len(state),
        spare_chains,
        part.spare_phones,
        q16(phones.ARMED_NATS_PER_PHONE),
        search.WAIT_FRAMES,
        search.PREFIX_WAIT_FRAMES,
        search.RIVAL_WAIT_FRAMES,
        search.MOST_RIVAL_WAIT_FRAMES,
        known_checksum(stand_in, part),
        known_frames,
        round(known_score * _FULL_MATCH),
        q16(known_cost),
        words,
        packer.add_array("i4", [q16(armed_nats[label]) for label in part.labels]),
        packer.add(_chains(packer, part, ways)),
        packer.add(state),
        *(packer.add_section(enrolment_section(Enrolment.load())) if spare_chains else (0, 0, 0)),
        *packer.add_section(network),
    )
    word_count = len(part.labels) + spare_chains
    buffers = _buffer_bytes(part, word_count, sum(len(tokens(way)) for way in ways))
    return DetectorSection(
        Section(SectionKind.PHONE_DETECTOR, content, buffers),
        phones.CATCH_UP_BLOCKS * BLOCK_FRAMES,
        labels,
        words=word_count,
        chains=len(ways) + spare_chains,
    )


def _kept_frames() -> int:
    needed = max(search.LONGEST_FRAMES + _BLOCK_ROWS, phones.CATCH_UP_BLOCKS * _BLOCK_ROWS)
    return 1 << (needed - 1).bit_length()


def _buffer_bytes(part: PhonePart, words: int, phone_count: int) -> int:
    """What kws_phone_detector_place takes, but for the structs that hold pointers."""
    spare = part.spare_phones
    frame_bytes = 16 + EMBEDDING + 4 * math.ceil(OUTPUTS / 4)
    leniencies, paths, moves = 4 * words, 8 * phone_count, 16 * search.LONGEST_FRAMES
    spares = [8 * spare, EMBEDDING * spare, spare, 8 * spare]
    return buffer_bytes(
        [leniencies, leniencies, paths, moves, _kept_frames() * frame_bytes, *spares]
    )


def _frame_costs(part: PhonePart) -> bytes:
    """A kws_frame_costs_spec_t."""
    step = part.model.logit_scale
    return _COSTS.pack(
        BLANK,
        OUTPUTS,
        EMBEDDING,
        _kept_frames(),
        q16(step),
        round(NATS_PER_STEP * 2**32),
        q16(trellis.BLANK_HANDICAP),
        q16(trellis.EXTRA_PHONE_WEIGHT),
        q16(trellis.GAP_COST),
        *(q16(step * weight) for weight in trellis.FLAG_WEIGHTS.tolist()),
        q16(trellis.MID_SPEECH_COST),
        trellis.PAUSE_FRAMES,
        q16(trellis.FAINT_PHONE),
    )


def _search() -> bytes:
    """A kws_search_spec_t."""
    factors = (math.exp(-search.SCORE_SCALE * 2 ** (bit - 16)) for bit in range(_SCORE_BITS))
    return _SEARCH.pack(
        search.LONGEST_FRAMES,
        search.MOST_ALIGNED,
        q16(search.WAIT_FRAMES_PER_NAT),
        search.MOST_DOUBT_FRAMES,
        search.WEAK_WAIT_FRAMES,
        search.LONGEST_WAIT_FRAMES,
        0,
        q16(STRICTEST_SHARE),
        *(round(_FULL_MATCH * factor) for factor in factors),
    )


def _chains(packer: Packer, part: PhonePart, ways: list[Pronunciation]) -> bytes:
    """A kws_chain_spec_t for each pronunciation."""
    waits = search.prefix_waits(ways)
    return b"".join(
        struct.pack(
            "<4Ii2H",
            *_template(packer, template),
            q16(limit),
            part.labels.index(keyword.label),
            waits[template.pronunciation],
        )
        for keyword in part.keywords
        for template, limit in zip(keyword.templates, keyword.limits(0), strict=True)
    )


def _template(packer: Packer, template: Template) -> tuple[int, int, int, int]:
    """The offsets of a kws_template_t's arrays, and its count."""
    way, (weights, biases) = template.pronunciation, template.filter
    word_limits = np.repeat(template.word_limits, [*map(len, way)])
    return (
        packer.add_array("i4", np.rint(np.column_stack([biases, word_limits]) * q16(1))),
        packer.add_array("i1", weights),
        packer.add_array(
            "u1", [n + _FIRST_OF_WORD * bool(at & STARTS_WORD) for n, at in tokens(way)]
        ),
        len(biases),
    )
