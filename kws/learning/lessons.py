"""A few takes to enough material to train on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kws.arrays import Codes
from kws.backends import open_network
from kws.frontend import RATE_HZ, SILENT_CODE, FrontEnd
from kws.learning import voices
from kws.learning.babbler import OTHER_WORD, RUNNING_SPEECH, WORD_FRAMES, babble
from kws.learning.impostors import impostor
from kws.learning.synthetic import chatter
from kws.learning.takes import Take
from kws.model import Model
from kws.smoothing import SILENCE, UNKNOWN
from kws.training import corpus
from kws.training.acoustics import made_up_calls
from kws.training.corpus import COMMANDS, TRAIN, Clip
from kws.training.material import Material, Recorder, Stretch, split_recordings
from kws.training.tape import Entry, Tape, word_bounds
from kws.windows import fit_clip

_WORD_VERSIONS = 600  # of each word, over all of its takes
_IMPOSTORS = 4000
_CALLS = 120  # they stand in for the animals and babies of real noise
_BABBLE_STREAMS, _BABBLE_FRAMES = 1200, 200  # 80 minutes
_SHORTEST_WINDOW_S, _LONGEST_WINDOW_S = 1.0, 2.0
_SLACK_S = 0.45  # so that the word lies whole in several windows, and in one at every hop


def frontend_for(takes: Sequence[Take], base: FrontEnd) -> FrontEnd:
    """The shipped front end, with a longer window if a word needs one."""
    words = {take.word for take in takes} - {UNKNOWN}
    longest = max(np.quantile([t.seconds for t in takes if t.word == word], 0.7) for word in words)
    seconds = min(max(longest + _SLACK_S, _SHORTEST_WINDOW_S), _LONGEST_WINDOW_S)
    frames = round(seconds * RATE_HZ / base.step_samples / 8) * 8 + 1  # strides divide evenly
    return replace(base, window_frames=frames)


def babble_tape(work: Path, name: str, rng: np.random.Generator) -> Tape:
    streams = babble(RUNNING_SPEECH, _BABBLE_STREAMS, _BABBLE_FRAMES, rng)
    return Tape.cached(work / name, streams.shape[2], (Entry(codes, 0) for codes in streams))


def prepare_lessons(
    taught: Sequence[Take],
    held_out: Sequence[Take],
    keywords: tuple[str, ...],
    base: Model,
    data: Path | None,
    speech_folder: Path | None,
    noise_folder: Path | None,
    work: Path,
    seed: int,
) -> Material:
    rng = np.random.default_rng(seed)
    frontend = frontend_for(taught, base.frontend)
    recorder = Recorder(frontend, [], seed)
    made_up = babble_tape(work, "babble", rng)
    speech, validation_speech = split_recordings(speech_folder)
    noise = [Stretch(path) for path in _noise_files(data, noise_folder)]

    spoken_nonsense = [frontend.codes(sentence) for sentence in chatter(rng)]
    calls = [Entry(frontend.codes(made_up_calls(rng)), -1) for _ in range(_CALLS)]

    entries = _versions(taught, recorder)
    spoken = [entry for entry in entries if taught[entry.source].word != UNKNOWN]
    clips = [Clip(take.path, take.word, "") for take in taught]

    def add(word: str, made: Sequence[Entry]) -> None:
        entries.extend(entry._replace(source=len(clips)) for entry in made)
        clips.append(Clip(Path(), word, ""))

    def impostors(count: int) -> list[Entry]:
        streams = rng.integers(len(made_up), size=count)
        starts = rng.integers(_BABBLE_FRAMES - frontend.window_frames, size=count)
        talk = made_up.windows(np.stack([streams, starts], axis=1), frontend.window_frames)
        return [impostor(spoken[rng.integers(len(spoken))], codes, rng) for codes in talk]

    add("_impostors", impostors(_IMPOSTORS))
    for word, made in _made_up_words(base, keywords, rng):
        add(word, made)

    # Held-out takes in altered versions, and fresh impostors, to check float against int8.
    checks = _versions(held_out, recorder, _WORD_VERSIONS // 3)
    labels = [(*keywords, UNKNOWN).index(held_out[entry.source].word) for entry in checks]
    checks += impostors(len(checks))
    labels += [len(keywords)] * (len(checks) - len(labels))

    def tape(name: str, made: Iterator[Entry] | Sequence[Entry]) -> Tape:
        return Tape.cached(work / name, frontend.bands, made)

    return Material(
        keywords=keywords,
        frontend=frontend,
        clips=clips,
        words=tape("words", entries),
        speech=tape(
            "speech", _speech(made_up, spoken_nonsense, recorder.long(speech, "speech", 2))
        ),
        noise=tape("noise", [*recorder.noise(noise, 1), *calls]),
        validation_windows=tape("checks", [_centred(e, frontend.window_frames) for e in checks]),
        validation_labels=np.array(labels),
        validation_speech=validation_speech,
        key="",
    )


def _noise_files(data: Path | None, noise: Path | None) -> list[Path]:
    files = corpus.part_of(noise, TRAIN) if noise else []
    for folder in sorted(data.iterdir()) if data else []:
        if folder.is_dir() and corpus.normal_word(folder.name) in (corpus.BACKGROUND, SILENCE):
            files += corpus.audio_files(folder)
    return files


def _versions(
    takes: Sequence[Take], recorder: Recorder, total: int = _WORD_VERSIONS
) -> list[Entry]:
    step, counts = recorder.frontend.step_samples, Counter(take.word for take in takes)
    entries: list[Entry] = []
    for source, take in enumerate(takes):
        versions = min(max(2, total // counts[take.word]), 60)
        bounds = take.start // step, take.end // step
        entries += recorder.versions(take.samples, bounds, source, versions)
    return entries


def _speech(made_up: Tape, synthesized: list[Codes], real: Iterator[Entry]) -> Iterator[Entry]:
    for start, length in zip(made_up.starts, made_up.lengths, strict=True):
        yield Entry(made_up.codes[start : start + length], -1)
    yield from (Entry(codes, -1) for codes in synthesized * 2)  # twice, for a fair share
    yield from real


def _made_up_words(
    base: Model, keywords: Sequence[str], rng: np.random.Generator
) -> Iterator[tuple[str, list[Entry]]]:
    """Words on their own. To keep built-in commands, many more, sorted by the shipped network."""
    keeping = any(command in keywords for command in COMMANDS)
    counts = {OTHER_WORD: 600} | dict.fromkeys(COMMANDS, 600 if keeping else 40)
    made = [codes for word, n in counts.items() for codes in babble(word, n, WORD_FRAMES, rng)]
    if keeping:  # or the synthesized chatter would teach that such voices never say a command
        spoken = voices.espeak(COMMANDS * 40, rng) if voices.has_espeak() else []
        made += [base.frontend.codes(fit_clip(s, base.frontend.window_samples)) for s in spoken]
    network = open_network(base)
    heard = [base.labels[network(codes).argmax()] if keeping else UNKNOWN for codes in made]
    for label in sorted(set(heard) - {SILENCE}):
        entries = [_entry(codes) for codes, as_ in zip(made, heard, strict=True) if as_ == label]
        yield label if label in keywords else f"_{label}", entries


def _entry(codes: Codes) -> Entry:
    return Entry(codes, -1, *word_bounds(codes))


def _centred(entry: Entry, frames: int) -> Entry:
    start = (entry.word_start + entry.word_end - frames) // 2 + frames
    padded = np.pad(entry.codes, ((frames, frames), (0, 0)), constant_values=SILENT_CODE)
    return Entry(padded[start : start + frames], entry.source)
