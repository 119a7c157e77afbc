"""The speech that the phone network learns from, and the speakers that are held out of it."""

import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from kws.data import corpus

Transcripts = Mapping[Path, str]

_CLIPS_PER_COMMAND = 200  # any more, and every lone word is heard as one of them
_HELD_OUT_WHOLE = ("common_voice_18", "common_voice_few")  # they name no speakers


def _transcribed(folder: Path, table: Path) -> dict[Path, str]:
    lines = table.read_text("utf-8").splitlines() if table.exists() else []
    texts = dict(line.split("\t", 1) for line in lines)
    paths = corpus.audio_files(folder) if texts else []
    return {path: texts[path.stem] for path in paths if texts.get(path.stem)}


def _is_held_out(path: Path) -> bool:
    match path.parent.name:
        case "librispeech_dev_other":
            return zlib.crc32(path.stem.split("-")[0].encode()) % 5 == 0
        case "speechocean762":
            return zlib.crc32(path.stem[1:5].encode()) % 12 == 0
    return path.parent.name in _HELD_OUT_WHOLE


def speech_folders(more: Path) -> list[Path]:
    return sorted(folder for folder in (more / "train/speech").iterdir() if folder.is_dir())


def untranscribed(folder: Path) -> list[Path]:
    known = _transcribed(folder, folder / "transcripts.tsv")
    return [p for p in corpus.audio_files(folder) if p not in known and not _is_held_out(p)]


def librispeech(data: Path, split: str) -> dict[Path, str]:
    return _transcribed(data / "speech" / split, data / "speech/transcripts.tsv")


def validation_sets(data: Path, more: Path) -> Iterator[tuple[str, Transcripts]]:
    yield "librispeech", librispeech(data, corpus.VALIDATION)
    for folder in speech_folders(more):
        texts = _transcribed(folder, folder / "transcripts.tsv")
        if held_out := {path: text for path, text in texts.items() if _is_held_out(path)}:
            yield folder.name, held_out


def training_sets(data: Path, more: Path, work: Path) -> Iterator[tuple[str, Transcripts]]:
    yield "librispeech", librispeech(data, corpus.TRAIN)
    yield "speech_commands", _commands(data / "speech_commands")
    yield "synthesized", _transcribed(work / "synthesized", work / "synthesized/transcripts.tsv")
    for folder in speech_folders(more):
        texts = _transcribed(folder, folder / "transcripts.tsv")
        if folder.name == "an4":  # its "A" is the letter
            texts = {p: f" {text} ".replace(" A ", " /EY/ ") for p, text in texts.items()}
        yield folder.name, {path: text for path, text in texts.items() if not _is_held_out(path)}
        yield (
            f"{folder.name}_whisper",
            _transcribed(folder, work / f"transcripts/{folder.name}.tsv"),
        )


def _commands(folder: Path) -> dict[Path, str]:
    clips = [clip for clip in corpus.find_clips(folder) if clip.split == corpus.TRAIN]
    by_word: dict[str, list[Path]] = {}
    for index in np.random.default_rng(0).permutation(len(clips)):
        by_word.setdefault(clips[index].word, []).append(clips[index].path)
    return {path: word for word, own in by_word.items() for path in own[:_CLIPS_PER_COMMAND]}
