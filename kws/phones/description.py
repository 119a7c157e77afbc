"""What `kws info` tells of typed and learned keywords, and of the network that hears them."""

from collections.abc import Sequence
from typing import Any

from kws.frontend import RATE_HZ
from kws.graph import Graph
from kws.phones.inventory import written
from kws.phones.keywords import Keyword, advice, typed_keywords
from kws.phones.network import BLOCK_FRAMES, PhoneModel, PhoneStream


def describe(texts: Sequence[str]) -> dict[str, Any]:
    model = PhoneModel.load()
    keywords = typed_keywords(texts)
    graph = Graph.read(model.networks["litert"])
    return {
        "typed_keywords": [_spoken(keyword) | {"guessed": keyword.guessed} for keyword in keywords],
        "advice": list(advice(keywords)),
        "phone_network": {
            "weight_bytes": graph.weight_bytes,
            "macs_per_s": graph.macs * RATE_HZ // (BLOCK_FRAMES * model.frontend.step_samples),
            "credits": list(model.credits),
        },
    }


def describe_learned(model: PhoneModel, keywords: Sequence[Keyword]) -> dict[str, Any]:
    PhoneStream(model, "litert")  # refuses a damaged network
    return {
        "keywords": [
            _spoken(one) | {"thresholds": [way.threshold for way in one.templates]}
            for one in keywords
        ],
        "network_credits": list(model.credits),
    }


def _spoken(keyword: Keyword) -> dict[str, Any]:
    return {"label": keyword.label, "pronunciations": [*map(written, keyword.pronunciations)]}
