"""Speech and single words that must not fire, made from nothing."""

from collections.abc import Iterator, Sequence

import numpy as np

from kws.arrays import Features
from kws.backends import open_network
from kws.data import acoustics, voices
from kws.data.corpus import COMMANDS, log
from kws.data.feature_store import Entry, word_bounds
from kws.frontend import RATE_HZ, FrontEnd
from kws.labels import SILENCE, UNKNOWN
from kws.learning.feature_generator import OTHER_WORD, RUNNING_SPEECH, WORD_FRAMES, generate
from kws.learning.synthetic import nonsense
from kws.model import load_window
from kws.windows import fit_clip

_GENERATED_STREAMS, _GENERATED_FRAMES = 1200, 200  # 80 minutes
_SENTENCES, _SENTENCE_WORDS = 300, 20  # about an hour
_LONE_WORDS = 500


def generated_speech(rng: np.random.Generator) -> Features:
    return generate(RUNNING_SPEECH, _GENERATED_STREAMS, _GENERATED_FRAMES, rng)


def chatter(frontend: FrontEnd, rng: np.random.Generator) -> tuple[list[Features], list[Entry]]:
    """Sentences and lone words of nonsense, which are crisper than generated features."""
    if not voices.has_espeak():
        log.warning("espeak-ng is not installed: with it, the model would make fewer false accepts")
        return [], []

    def sentence() -> str:
        words = (nonsense(int(rng.integers(1, 4)), rng) for _ in range(_SENTENCE_WORDS))
        return " ".join(word + "," * (rng.random() < 0.2) for word in words)

    def heard(texts: list[str]) -> Iterator[Features]:
        for samples in voices.espeak(texts, rng):
            samples = acoustics.at_speed(np.pad(samples, RATE_HZ // 10), rng.uniform(0.82, 1.2))
            yield frontend.features(acoustics.through_channel(samples, [], rng))

    sentences = [sentence() for _ in range(_SENTENCES)]
    words = [nonsense(int(rng.integers(1, 5)), rng) for _ in range(_LONE_WORDS)]
    return [*heard(sentences)], [*map(_word, heard(words))]


def cries(words: Sequence[Entry], rng: np.random.Generator) -> Iterator[Entry]:
    """Words drawn out and raised far beyond any speaker's voice, as babies and animals sound."""
    for word in words:
        frames, bands = word.features.shape
        slowed = np.linspace(0, frames - 1, round(frames * rng.uniform(1, 4))).astype(int)
        raised = np.rint(np.arange(bands) - rng.uniform(3, 12)).astype(int)
        floor = np.quantile(word.features, 0.2).astype(np.int8)
        yield Entry(np.where(raised < 0, floor, word.features[slowed][:, raised]), -1)


def generated_words(
    keywords: Sequence[str], rng: np.random.Generator
) -> Iterator[tuple[str, list[Entry]]]:
    """Words on their own. To keep built-in commands, many more, sorted by the shipped network."""
    keeping = any(command in keywords for command in COMMANDS)
    counts = {OTHER_WORD: 600} | dict.fromkeys(COMMANDS, 600 if keeping else 40)
    made = [
        features for word, n in counts.items() for features in generate(word, n, WORD_FRAMES, rng)
    ]
    if not keeping:
        yield f"_{UNKNOWN}", [*map(_word, made)]
        return
    model = load_window()
    # Or the chatter would teach that synthesized voices never say a command.
    spoken = voices.espeak(COMMANDS * 40, rng) if voices.has_espeak() else []
    made += [model.frontend.features(fit_clip(one, model.window_samples)) for one in spoken]
    network = open_network(model)
    heard = [model.labels[network(features).argmax()] for features in made]
    for label in sorted(set(heard) - {SILENCE}):
        entries = [
            _word(features) for features, as_ in zip(made, heard, strict=True) if as_ == label
        ]
        yield label if label in keywords else f"_{label}", entries


def _word(features: Features) -> Entry:
    return Entry(features, -1, *word_bounds(features))
