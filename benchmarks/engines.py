"""Each keyword spotter, called as its own documentation shows. Runs in that spotter's environment.

engines.py NAME                 listens to the microphone
engines.py NAME AUDIO [CLOCK]   for each line "START END" on stdin, feeds those seconds of the
                                raw int16 file and prints the CPU nanoseconds that it took, or
                                the instructions if CLOCK is "instructions"
"""

import os
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

RATE_HZ = 16_000
TYPED = (
    "hey computer",
    "turn on the lights",
    "turn off the lights",
    "volume up",
    "volume down",
    "play some music",
    "set a timer",
    "what time is it",
    "open the garage",
    "good morning",
)
_ACTIONS = ("open", "close", "lock", "check", "clean", "warm up", "light up", "show me", "dim")
_ROOMS = "kitchen bedroom hallway office garden basement balcony bathroom attic library"
HUNDRED = (*TYPED, *(f"{action} the {room}" for action in _ACTIONS for room in _ROOMS.split()))
# `Spotter`'s arguments, which are also options of `kws listen`.
LINEUPS: dict[str, dict[str, Any]] = {
    "kws": {},
    "kws, hop 0.1": {"hop": 0.1},
    "kws, tiny": {"model": "tiny"},
    "kws, 1 typed keyword": {"keywords": TYPED[:1]},
    "kws, 10 typed keywords": {"keywords": TYPED},
    "kws, 10 typed keywords, hop 0.2": {"keywords": TYPED, "hop": 0.2},
    "kws, 100 typed keywords": {"keywords": HUNDRED},
    "kws, typed wake word": {"model": "default", "wake": TYPED[0]},
}


class Engine(NamedTuple):
    feed: Callable[[Any], Any]
    prepare: Callable[[Any], object] = np.asarray  # int16 to what `feed` takes; never timed
    chunk_samples: int = 1280


def spotter(lineup: str = "kws", **feeding: Any) -> Engine:
    import kws

    return Engine(kws.Spotter(**LINEUPS[lineup]).feed, **feeding)


def micro_wakeword(word: str = "okay_nabu") -> Engine:
    """Its `feed` returns the words heard."""
    from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures, Model

    detector, features = MicroWakeWord.from_builtin(Model(word)), MicroWakeWordFeatures()

    def feed(chunk: bytes) -> list[str]:
        frames = features.process_streaming(chunk)
        return [word for frame in frames if detector.process_streaming(frame)]

    return Engine(feed, np.ndarray.tobytes)


def open_wakeword() -> Engine:
    import openwakeword

    return Engine(openwakeword.Model([openwakeword.models["alexa"]["model_path"]]).predict)


def sphinx_decoder(thresholds: dict[str, float], phones: dict[str, str]) -> Any:
    """In keyphrase mode. `phones` pronounces the words that its dictionary may lack."""
    from tempfile import NamedTemporaryFile

    from pocketsphinx import Decoder

    decoder = Decoder(lm=None, loglevel="FATAL")
    for word, sounds in phones.items():
        if decoder.lookup_word(word) is None:
            decoder.add_word(word, sounds)
    with NamedTemporaryFile("w") as file:
        file.writelines(f"{phrase}/{threshold:e}/\n" for phrase, threshold in thresholds.items())
        file.flush()
        decoder.add_kws("phrases", file.name)
    decoder.activate_search("phrases")
    return decoder


def pocket_sphinx(thresholds: dict[str, float], phones: dict[str, str]) -> Engine:
    """Its `feed` returns the phrases heard."""
    decoder = sphinx_decoder(thresholds, phones)
    decoder.start_utt()

    def feed(chunk: bytes) -> list[str]:
        decoder.process_raw(chunk)
        if not decoder.hyp():
            return []
        heard = [segment.word for segment in decoder.seg()]
        decoder.end_utt()
        decoder.start_utt()
        return heard

    return Engine(feed, np.ndarray.tobytes)


def naive() -> Engine:
    """librosa on each whole window, then the float `cnn`. Its weights are untrained."""
    # kws turns oneDNN on for training. Without AVX-512, it is a hundred times slower on one window.
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"
    import librosa

    from kws.training.architectures import ARCHITECTURES
    from kws.training.networks import build, predictor

    cnn = ARCHITECTURES["cnn"]
    frontend = cnn.frontend()
    # A traced tf.function.
    predict = predictor(build(cnn.layers, (cnn.window_frames, frontend.bands), label_count=12))
    shape = {"n_fft": cnn.frame_samples, "hop_length": cnn.step_samples, "n_mels": frontend.bands}
    length = cnn.window_samples
    audio = np.zeros(length, np.float32)

    def feed(chunk: Any) -> None:
        nonlocal audio
        audio = np.concatenate([audio, as_floats(chunk)])
        while len(audio) >= length:
            window, audio = audio[:length], audio[RATE_HZ // 2 :]
            mel = librosa.feature.melspectrogram(y=window, sr=RATE_HZ, center=False, **shape)
            predict(librosa.power_to_db(mel).T[None])

    return Engine(feed)


def as_floats(chunk: Any) -> Any:
    return chunk / np.float32(32768)


ENGINES: dict[str, Callable[[], Engine]] = {
    **{name: partial(spotter, name) for name in LINEUPS},
    "kws, 10 ms chunks": partial(spotter, chunk_samples=160),
    "kws, 10 ms float chunks": partial(spotter, prepare=as_floats, chunk_samples=160),
    "pymicro-wakeword": micro_wakeword,
    "openwakeword": open_wakeword,
    "pocketsphinx": partial(pocket_sphinx, {TYPED[0]: 1e-20}, {}),
    "pocketsphinx, 10 phrases": partial(pocket_sphinx, dict.fromkeys(TYPED, 1e-20), {}),
    "librosa and Keras": naive,
}
# Each is the cost of the first over that of the second.
RATIOS = [
    ("pymicro-wakeword", "kws"),
    ("pymicro-wakeword", "kws, hop 0.1"),
    ("pymicro-wakeword", "kws, 10 typed keywords"),
    ("pymicro-wakeword", "kws, 10 typed keywords, hop 0.2"),
    ("pocketsphinx, 10 phrases", "kws, 10 typed keywords"),
    ("kws, 100 typed keywords", "kws, 1 typed keyword"),
    ("kws, typed wake word", "kws, 1 typed keyword"),
]


def ratio_rows(*columns: dict[str, float]) -> list[list[str]]:
    """Those of RATIOS whose engines are in the first column of costs."""
    return [
        [
            f"{over} / {under}",
            *(f"{cost[over] / cost[under]:.2f}" if over in cost else "" for cost in columns),
        ]
        for over, under in RATIOS
        if over in columns[0] and under in columns[0]
    ]


def listen(engine: Engine) -> None:
    import sounddevice

    size = engine.chunk_samples
    with sounddevice.InputStream(RATE_HZ, size, channels=1, dtype="int16") as microphone:
        print("listening", file=sys.stderr, flush=True)
        while True:
            engine.feed(engine.prepare(microphone.read(size)[0][:, 0]))


def replay(engine: Engine, path: str, clock_name: str = "cpu") -> None:
    clock = time.process_time_ns
    if clock_name == "instructions":
        from instructions import executed as clock
    audio = np.fromfile(path, np.int16)
    for request in sys.stdin:
        start, end = (int(seconds) * RATE_HZ for seconds in request.split())
        pieces = audio[start:end].reshape(-1, engine.chunk_samples)
        chunks, feed = list(map(engine.prepare, pieces)), engine.feed
        began = clock()
        for chunk in chunks:
            feed(chunk)
        print(clock() - began, flush=True)


if __name__ == "__main__":
    name, *source = sys.argv[1:]
    chosen = ENGINES[name]()
    chosen.feed(chosen.prepare(np.zeros(chosen.chunk_samples, np.int16)))
    if source:
        replay(chosen, *source)
    else:
        listen(chosen)
