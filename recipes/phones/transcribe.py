"""Transcripts by Whisper, for speech that has none. They are model-labelled."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from kws.arrays import Floats
from kws.audio.files import read_file
from kws.frontend import RATE_HZ

MODEL = "openai/whisper-base"
_INPUT_SAMPLES = 29 * RATE_HZ  # Whisper costs as much for one clip as for 30 s of them
_BLOCK_SAMPLES = RATE_HZ // 10
_MARGIN_BLOCKS = 3
_MOST_MISS_S = 1.0
_LEAST_CONFIDENCE = 0.7  # the mean probability of a clip's words


def transcribe(paths: Sequence[Path], out: Path, downloads: Path) -> None:
    """Append to `out` a line for each file that it lacks: the stem, a tab, and any sure text."""
    lines = out.read_text("utf-8").splitlines() if out.exists() else []
    done = {line.partition("\t")[0] for line in lines}
    if not (waiting := [path for path in paths if path.stem not in done]):
        return
    whisper = _whisper(downloads / "whisper")
    with out.open("a", encoding="utf-8", buffering=1) as stream:
        for clips in _packed(waiting):
            for path, text in zip(clips, _texts(whisper, list(clips.values())), strict=True):
                stream.write(f"{path.stem}\t{text}\n")


def _whisper(folder: Path) -> Any:
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import WhisperModel

    if not folder.exists():
        converter = TransformersConverter(MODEL, copy_files=["tokenizer.json"])
        converter.convert(str(folder), quantization="int8")
    return WhisperModel(str(folder), compute_type="int8", cpu_threads=1)


def _packed(paths: Sequence[Path]) -> Iterator[dict[Path, Floats]]:
    clips: dict[Path, Floats] = {}
    for path in paths:
        clip = _trimmed(read_file(path))
        if clips and sum(map(len, clips.values())) + len(clip) > _INPUT_SAMPLES:
            yield clips
            clips = {}
        clips[path] = clip
    yield clips


def _trimmed(samples: Floats) -> Floats:
    blocks = np.pad(samples, (0, -len(samples) % _BLOCK_SAMPLES)).reshape(-1, _BLOCK_SAMPLES)
    levels = blocks.std(axis=1)
    loud = np.flatnonzero(levels >= 0.1 * levels.max())
    kept = blocks[max(0, loud[0] - _MARGIN_BLOCKS) : loud[-1] + 1 + _MARGIN_BLOCKS]
    levelled: Floats = kept.ravel() * (0.15 / max(float(levels.max()), 1e-6))
    return levelled


def _texts(whisper: Any, clips: list[Floats]) -> list[str]:
    segments, _ = whisper.transcribe(
        np.concatenate(clips),
        "en",
        beam_size=1,
        temperature=0,
        without_timestamps=True,
        word_timestamps=True,
        max_new_tokens=150,
    )
    # Only the first segment: Whisper would run again on the silence after the last word.
    words = getattr(next(iter(segments), None), "words", [])
    # Word times are rough, so each clip ends at the nearest full stop, or is given up.
    stops = {n + 1: word.end for n, word in enumerate(words) if word.word.endswith(tuple('.?!"'))}
    cuts: list[int | None] = [0]
    for end_s in np.cumsum([len(clip) for clip in clips]) / RATE_HZ - 0.2:
        miss_s, cut = min(((abs(at - end_s), n) for n, at in stops.items()), default=(np.inf, 0))
        cuts.append(cut if miss_s < _MOST_MISS_S else None)
    return [
        "" if start is None or stop is None else _sure_text(words[start:stop])
        for start, stop in pairwise(cuts)
    ]


def _sure_text(words: list[Any]) -> str:
    sure = words and np.mean([word.probability for word in words]) >= _LEAST_CONFIDENCE
    return "".join(word.word for word in words).strip() if sure else ""
