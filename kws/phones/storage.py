"""The members of a `.kws` file that hold learned words, and the network that hears them."""

import base64
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from kws.backends import BACKENDS
from kws.labels import SILENCE, UNKNOWN
from kws.manifest import (
    Manifest,
    Members,
    Reader,
    has_shape,
    read_frontend,
    require,
    stored_frontend,
)
from kws.phones.inventory import EMBEDDING, PHONES
from kws.phones.keywords import MOST_KEYWORDS, Keyword
from kws.phones.network import PhoneModel
from kws.phones.templates import Filter, Template

# These may grow and never shrink, or a stored file would stop opening.
_MOST_PRONUNCIATIONS = 8 * MOST_KEYWORDS  # in a file
_MOST_PHONES = 64  # a text's usual pronunciation has up to 40, and its others may be longer
_MOST_STATES = 256
_MOST_NATS = 1000

_FILTERS, _STATE = "phones/mel_filters.f32", "phones/silent_state.i8"
_NETWORKS = dict(zip(BACKENDS, ("phones/network.tflite", "phones/network.onnx"), strict=True))
_PHONES = {"logit_scale": float, "nats_per_decade": float, "states": [[float]], "credits": [str]}
_TEMPLATE = {
    "words": [str],
    "threshold": float,
    "word_limits": [float],
    "weights": str,
    "biases": [float],
}
_KEYWORD = {"label": str, "templates": [_TEMPLATE]}


def stored_phones(model: PhoneModel) -> tuple[Manifest, Members]:
    require(model.networks.keys() == _NETWORKS.keys(), "back ends")
    framing, filters = stored_frontend(model.frontend)
    manifest = {
        "frontend": framing,
        "states": [state.shape for state in model.silent_state],
        "logit_scale": float(model.logit_scale),
        "nats_per_decade": float(model.nats_per_decade),
        "credits": model.credits,
    }
    members = {_FILTERS: filters, _STATE: b"".join(state.tobytes() for state in model.silent_state)}
    return manifest, members | {name: model.networks[key] for key, name in _NETWORKS.items()}


def read_phones(manifest: Manifest, read: Reader) -> PhoneModel:
    require(has_shape(manifest, _PHONES), "phone network")
    require(0 < manifest["logit_scale"] <= _MOST_NATS, "logit scale")
    require(0 <= manifest["nats_per_decade"] <= _MOST_NATS, "sensitivity scale")
    shapes, values = manifest["states"], np.frombuffer(read(_STATE), np.int8)
    require(len(shapes) <= _MOST_STATES and all(len(shape) == 4 for shape in shapes), "state")
    require(all(type(size) is int and size > 0 for shape in shapes for size in shape), "state")
    sizes = [math.prod(shape) for shape in shapes]
    require(sum(sizes) == len(values), "state")
    states = np.split(values, np.cumsum(sizes, dtype=int))[:-1]
    return PhoneModel(
        frontend=read_frontend(manifest["frontend"], read(_FILTERS)),
        networks={backend: read(name) for backend, name in _NETWORKS.items()},
        silent_state=[state.reshape(shape) for state, shape in zip(states, shapes, strict=True)],
        logit_scale=manifest["logit_scale"],
        nats_per_decade=manifest["nats_per_decade"],
        credits=tuple(manifest["credits"]),
    )


def stored_keywords(keywords: Sequence[Keyword]) -> list[Manifest]:
    return [
        {"label": keyword.label, "templates": [*map(_stored_template, keyword.templates)]}
        for keyword in keywords
    ]


def _stored_template(template: Template) -> Manifest:
    return {
        "words": [*map(" ".join, template.pronunciation)],
        "threshold": float(template.threshold),
        "word_limits": template.word_limits,
        "weights": base64.b64encode(template.filter.weights.tobytes()).decode(),
        "biases": template.filter.biases.tolist(),
    }


def read_keywords(entries: list[Any]) -> tuple[Keyword, ...]:
    require(1 <= len(entries) <= MOST_KEYWORDS, "number of learned words")
    ways = sum(len(entry["templates"]) for entry in entries)
    require(ways <= _MOST_PRONUNCIATIONS, "number of pronunciations")
    keywords = tuple(map(_read_keyword, entries))
    labels = {keyword.label for keyword in keywords} - {"", UNKNOWN, SILENCE}
    require(len(labels) == len(keywords), "labels")
    return keywords


def _read_keyword(entry: Manifest) -> Keyword:
    require(has_shape(entry, _KEYWORD) and len(entry["templates"]) > 0, "learned word")
    return Keyword(entry["label"], tuple(map(_read_template, entry["templates"])))


def _read_template(entry: Manifest) -> Template:
    words = tuple(
        tuple(word.split(" ", _MOST_PHONES)) for word in entry["words"][: _MOST_PHONES + 1]
    )
    phones, limits, biases = sum(words, ()), tuple(entry["word_limits"]), entry["biases"]
    require(1 <= len(phones) <= _MOST_PHONES and {*phones} <= {*PHONES}, "pronunciation")
    nats = entry["threshold"], *limits, *biases
    require(len(limits) == len(words) and max(map(abs, nats)) <= _MOST_NATS, "thresholds")
    weights = np.frombuffer(base64.b64decode(entry["weights"], validate=True), np.int8)
    require(len(biases) == len(phones) == len(weights) / EMBEDDING, "filter")
    filter = Filter(weights.reshape(-1, EMBEDDING), np.array(biases, np.float32))
    return Template(words, filter, entry["threshold"], limits)
