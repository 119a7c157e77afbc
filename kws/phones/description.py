"""What `kws info` tells of typed keywords, and of the network that hears them."""

from collections.abc import Sequence
from typing import Any

from kws.frontend import RATE_HZ
from kws.graph import Graph
from kws.phones.inventory import written
from kws.phones.keywords import advice, typed_keywords
from kws.phones.network import BLOCK_FRAMES, PhoneModel


def describe(texts: Sequence[str]) -> dict[str, Any]:
    model = PhoneModel.load()
    keywords = typed_keywords(texts, model.thresholds)
    graph = Graph.read(model.networks["litert"])
    return {
        "typed_keywords": [
            {
                "label": keyword.label,
                "pronunciations": [written(way) for way in keyword.pronunciations],
                "guessed": keyword.guessed,
            }
            for keyword in keywords
        ],
        "advice": list(advice(keywords)),
        "phone_network": {
            "weight_bytes": graph.weight_bytes,
            "macs_per_s": graph.macs * RATE_HZ // (BLOCK_FRAMES * model.frontend.step_samples),
            "credits": list(model.credits),
        },
    }
