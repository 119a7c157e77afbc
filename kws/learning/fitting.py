"""A word's renditions to its templates."""

from collections.abc import Sequence

import numpy as np

from kws.arrays import Floats
from kws.learning.renditions import Rendition
from kws.learning.transcription import Transcriber
from kws.phones.enrolment import LEARNED_STRENGTH, Enrolment
from kws.phones.inventory import EMBEDDING, Pronunciation
from kws.phones.templates import Filter, Template
from kws.phones.trellis import align_best

_MOST_MISFIT_PER_PHONE = 1.3  # of a text, beyond the transcription's, for it to be what was said
_KEPT_SHARE = 0.85  # of the renditions: in the rest the word may be drowned
_TEXT_SHARE = 0.3  # of what the pronunciation alone predicts: a few takes are not every voice
_NEAR_MISS_SHARE, _NEAR_MISS_PRIOR = 0.7, 2


def choose_pronunciation(
    renditions: Sequence[Rendition], texts: Sequence[Pronunciation]
) -> Pronunciation | None:
    """One of `texts` if the takes sound like it, since a dictionary knows other speakers too."""
    transcriber = Transcriber([one.costs for one in renditions if one.plain])
    heard, text = transcriber.transcribe(), min(texts, key=transcriber.misfit, default=None)
    if heard is None or text is None:
        return heard
    excess = transcriber.misfit(text) - transcriber.misfit(heard)
    return text if excess <= _MOST_MISFIT_PER_PHONE * sum(map(len, text)) else heard


def fit_template(
    enrolment: Enrolment,
    pronunciation: Pronunciation,
    renditions: Sequence[Rendition],
    near_misses: Sequence[Floats] = (),
) -> Template:
    """`near_misses` are the `FrameCosts` of other sounds that came close."""
    unwanted, expected = enrolment.embeddings(pronunciation)
    first = enrolment.filter(expected, unwanted, LEARNED_STRENGTH)
    totals, embeddings = _aligned(pronunciation, first, [one.costs for one in renditions])
    wanted = embeddings[totals <= np.quantile(totals, _KEPT_SHARE)].mean(axis=0)
    wanted += _TEXT_SHARE * (expected - wanted)
    filter = enrolment.filter(wanted, unwanted, LEARNED_STRENGTH)
    if near_misses:
        _, embeddings = _aligned(pronunciation, filter, near_misses)
        share = _NEAR_MISS_SHARE * len(embeddings) / (len(embeddings) + _NEAR_MISS_PRIOR)
        unwanted = unwanted + share * (embeddings.mean(axis=0) - unwanted)
        filter = enrolment.filter(wanted, unwanted, LEARNED_STRENGTH)
    return enrolment.template(pronunciation, filter)


def least_costs(template: Template, clips: Sequence[Floats]) -> Floats:
    return _aligned(template.pronunciation, template.filter, clips)[0]


def _aligned(
    pronunciation: Pronunciation, filter: Filter, clips: Sequence[Floats]
) -> tuple[Floats, Floats]:
    """Each clip's least cost, and the [phones, EMBEDDING] at which it has that."""
    found = [(one, costs) for costs in clips if (one := align_best(pronunciation, filter, costs))]
    embeddings = [costs[one.frames, -EMBEDDING:] for one, costs in found]
    return np.array([sum(one.costs) for one, _ in found]), np.array(embeddings)
