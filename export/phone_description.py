"""The part of `model.json` with which a stranger can run the phone network and search it."""

from typing import Any

from kws.detectors import phones
from kws.export.job import Job, PhonePart
from kws.phones import search, trellis
from kws.phones.inventory import PHONES
from kws.phones.network import BLOCK_FRAMES, STRIDE
from kws.phones.templates import NATS_PER_STEP
from kws.smoothing import decades


def describe_phones(job: Job, part: PhonePart) -> dict[str, Any]:
    """templates/network_phones/README.md says what each key is for."""
    graph, model = part.graph, part.model
    leniencies = {
        label: decades(job.words.sensitivity_of(label)) * model.nats_per_decade
        for label in part.labels
    }
    widest = max(leniencies.values())
    waits = search.prefix_waits([way for one in part.keywords for way in one.pronunciations])
    start_weight, end_weight = trellis.FLAG_WEIGHTS.tolist()
    return {
        "phones": PHONES,
        "block_frames": BLOCK_FRAMES,
        "stride": STRIDE,
        "tail_frames": phones.TAIL_FRAMES,
        "input": graph.input.description,
        "logits": graph.output.description,
        "silent_state": [
            {"shape": tensor.shape, "hex": tensor.tobytes().hex()} for tensor in model.silent_state
        ],
        "costs": {
            "blank_handicap": trellis.BLANK_HANDICAP,
            "extra_phone_weight": trellis.EXTRA_PHONE_WEIGHT,
            "filter_step": NATS_PER_STEP,
            "gap_cost": trellis.GAP_COST,
            "start_weight": start_weight,
            "end_weight": end_weight,
            "mid_speech_cost": trellis.MID_SPEECH_COST,
            "pause_frames": trellis.PAUSE_FRAMES,
            "faint_phone": trellis.FAINT_PHONE,
        },
        "search": {
            "longest_frames": search.LONGEST_FRAMES,
            "leniency": widest,
            "wait_frames_per_nat": search.WAIT_FRAMES_PER_NAT,
            "most_doubt_frames": search.MOST_DOUBT_FRAMES,
            "weak_wait_frames": search.WEAK_WAIT_FRAMES,
            "longest_wait_frames": search.LONGEST_WAIT_FRAMES,
            "score_scale": search.SCORE_SCALE,
        },
        "pronunciations": [
            {
                "label": keyword.label,
                "reported": keyword.label in job.words.labels,
                "words": template.pronunciation,
                "weights": template.filter.weights.tobytes().hex(),
                "biases": template.filter.biases.tolist(),
                "word_limits": template.word_limits,
                "usual_limit": keyword.limits(0)[index],
                "widest_limit": keyword.limits(widest)[index],
                "limit": keyword.limits(leniencies[keyword.label])[index],
                "leniency": leniencies[keyword.label],
                "wait_frames": waits[template.pronunciation],
            }
            for keyword in part.keywords
            for index, template in enumerate(keyword.templates)
        ],
    }
