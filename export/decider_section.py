"""How words are weighed and armed, as a kws_decider_spec_t; and each one's kws_word_spec_t."""

import struct
from collections.abc import Mapping, Sequence

from kws import arbiter
from kws.export.blob import Packer, Section, SectionKind, samples
from kws.export.job import Job
from kws.vocabulary import find_label, label_words

SENSITIVITIES = [percent / 100 for percent in range(101)]  # that firmware can choose


def decider_section(job: Job) -> Section:
    content = struct.pack(
        "<4I",
        samples(arbiter.WAIT_S),
        samples(arbiter.WAIT_S_PER_WORD),
        max(1, samples(job.wake_seconds)),
        _percent(job.words.sensitivity()),
    )
    return Section(SectionKind.DECIDER, content, 0)


def add_words(packer: Packer, job: Job, labels: Sequence[str]) -> tuple[int, list[int]]:
    """Returns the offset of their specs, and that of each label."""
    words = job.words
    named = job.sensitivity if isinstance(job.sensitivity, Mapping) else ()
    tuned = {find_label(name, words.labels) for name in named}
    offsets = [packer.add_text(label) for label in labels]
    specs = [
        struct.pack(
            "<3I4B",
            offset,
            # A NUL tells a word that is not kept from another of its name, but would end the key.
            packer.add_text(" ".join(label_words(label)).replace("\0", "\1")),
            len(label),
            _percent(words.sensitivity_of(label)),
            label in tuned,
            label in words.wake_words,
            label not in words.labels,
        )
        for label, offset in zip(labels, offsets, strict=True)
    ]
    return packer.add(b"".join(specs)), offsets


def _percent(sensitivity: float) -> int:
    return round(sensitivity * (len(SENSITIVITIES) - 1))
