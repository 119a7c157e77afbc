import signal
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from rigs.encoders import ffmpeg
from rigs.speech import WORDS, heard_in, speech, speech_file
from scipy.io import wavfile
from support import RATE_HZ, say, spaced

from kws import KwsError, read_file, stream_file
from kws.audio.files import DEMO
from kws.audio.parts import Part
from kws.classifier import Classifier
from kws.model import load_window

REFUSED = {
    "pcmwaveformat-24bit-4byte-48kHz-stereo.wav": "S24_LE",
    "waveformatextensible-24bit-4byte-48kHz-stereo.wav": "S24_LE",
    "waveformatex-ieeefloat-44100Hz-mono.wav": "far outside -1 to 1",
    "waveformatextensible-ieeefloat-44100Hz-mono.wav": "far outside -1 to 1",
    "test-1234Hz-le-1ch-10S-20bit-extra.wav": "1234 Hz",
    "mono.raw": "no header",
}
CODINGS = [
    *(("WAV", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT")),
    *(("FLAC", subtype) for subtype in ("PCM_S8", "PCM_16", "PCM_24")),
    ("OGG", "VORBIS"),
    ("OGG", "OPUS"),
    ("MP3", "MPEG_LAYER_III"),
]


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_every_sample_format_is_read_as_scipy_reads_it_or_refused_with_the_cause(formats):
    paths = [path for path in formats.glob("*/*") if path.parent.name != "LICENSES"]
    assert len(paths) > len(REFUSED)
    for path in paths:
        if path.name in REFUSED:
            with pytest.raises(KwsError, match=REFUSED[path.name]):
                read_file(path)
            continue
        if path.suffix == ".wav" and "ulaw" not in path.name:
            rate_hz, stored = wavfile.read(path)
            half_range = 1 if stored.dtype.kind == "f" else 2 ** (8 * stored.itemsize - 1)
            frames = stored / half_range - (stored.dtype.kind == "u")
        else:
            frames, rate_hz = soundfile.read(path)
        channels = frames.reshape(len(frames), -1).T
        expected = [soxr.resample(channel, rate_hz, RATE_HZ) for channel in channels]
        samples = read_file(path)
        assert any(np.allclose(samples, channel, atol=1e-4) for channel in expected), path


@pytest.mark.parametrize(("container", "subtype"), CODINGS)
def test_a_word_keeps_its_label_in_every_format(container, subtype, tmp_path):
    classify, path = Classifier(load_window()), tmp_path / "word"
    for rate_hz in (8_000, 48_000) if subtype == "OPUS" else (8_000, 22_050, 44_100, 48_000):
        audio = soxr.resample(spaced([say("right")], 1), RATE_HZ, rate_hz)
        for channels in (1, 2):
            frames = np.tile(audio[:, None], channels)
            soundfile.write(path, frames, rate_hz, subtype, format=container)
            assert classify(read_file(path))[0] == "right", (rate_hz, channels)
            assert heard_in(stream_file(path)) == ["right"], (rate_hz, channels)


@pytest.mark.parametrize("length", [b"\0\0\0\0", b"\xff\xff\xff\xff"])
def test_a_wav_whose_length_was_never_filled_in_is_read_whole(length, tmp_path):
    path = speech_file(tmp_path)
    whole, wav = read_file(path), path.read_bytes()
    path.write_bytes(wav[:4] + length + wav[8:40] + length + wav[44:])
    assert np.array_equal(read_file(path), whole)


def test_a_wav_cut_off_mid_recording_is_read_up_to_the_cut(tmp_path):
    path = speech_file(tmp_path)
    path.write_bytes(path.read_bytes()[: 44 + 4 * RATE_HZ + 1])
    assert heard_in(stream_file(path)) == WORDS[:1]


def test_a_long_file_comes_in_short_blocks(tmp_path):
    soundfile.write(tmp_path / "long.flac", np.zeros(120 * RATE_HZ), RATE_HZ)
    lengths = [len(block) for block in stream_file(tmp_path / "long.flac")]
    assert sum(lengths) == 120 * RATE_HZ
    assert max(lengths) < 10 * RATE_HZ


def _cut(container, length):
    def write(path):
        soundfile.write(path, speech(), RATE_HZ, format=container)
        path.write_bytes(path.read_bytes()[:length])

    return write


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.mkdir(), "is a directory"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("shopping list\n" * 9), "not WAV"),
        (lambda path: path.write_bytes(b"\0\0\0\x1cftypM4A " + bytes(99)), "damaged"),
        (_cut("WAV", 30), "damaged"),
        (_cut("WAV", 44), "holds no audio"),
        (_cut("FLAC", 6000), "damaged"),
        (lambda path: soundfile.write(path, [np.nan], RATE_HZ, "FLOAT"), "NaN"),
        (lambda path: soundfile.write(path, [0.0], 1), "1 Hz"),
    ],
)
def test_what_is_not_audio_is_refused_by_name_and_cause(write, cause, tmp_path):
    write(tmp_path / "bad.wav")
    with pytest.raises(KwsError, match=rf"bad\.wav.*{cause}"):
        read_file(tmp_path / "bad.wav")


@pytest.mark.parametrize("suffix", ["wav", "flac", "ogg", "opus", "mp3", "m4a", "aac", "webm"])
def test_a_recording_is_read_whole_and_so_are_two_joined(suffix, tmp_path, capfd):
    first = ffmpeg(speech(), "", tmp_path / f"first.{suffix}")
    second = ffmpeg(speech(["left"]), "-ar 48000 -ac 2", tmp_path / f"second.{suffix}")
    (tmp_path / "joined").write_bytes(first + second)
    assert heard_in(stream_file(tmp_path / f"first.{suffix}")) == WORDS
    assert heard_in(stream_file(tmp_path / "joined")) == [*WORDS, "left"]
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("options", ["-f flac", "-f mp3 -q:a 2", "-f webm"])
def test_a_file_written_through_a_pipe_is_read_whole(options, tmp_path):
    loud_start = np.random.default_rng(0).uniform(-0.5, 0.5, RATE_HZ)
    audio = np.concatenate([loud_start, np.zeros(9 * RATE_HZ), speech()])
    (tmp_path / "piped").write_bytes(ffmpeg(audio, options))
    assert len(read_file(tmp_path / "piped")) == pytest.approx(len(audio), abs=RATE_HZ / 5)
    assert heard_in(stream_file(tmp_path / "piped")) == WORDS


@pytest.mark.parametrize(
    "tag", [b"", b"TAG" + bytes(125), np.random.default_rng(0).bytes(99_999)], ids=len
)
def test_mp3s_are_read_past_tags_and_changes_of_rate(tag, tmp_path):
    timed = ffmpeg(speech(["yes"]), "", tmp_path / "timed.mp3")
    piped = [ffmpeg(speech(["stop"]), f"-f mp3 -ar {rate_hz}") for rate_hz in (44_100, 16_000)]
    (tmp_path / "joined.mp3").write_bytes(timed + tag + b"".join(piped) + tag)
    assert heard_in(stream_file(tmp_path / "joined.mp3")) == ["yes", "stop", "stop"]


def test_a_wav_that_grew_after_its_length_was_written_is_read_whole(tmp_path):
    path = speech_file(tmp_path)
    whole = read_file(path)
    path.write_bytes(path.read_bytes() + path.read_bytes()[44:])
    assert np.array_equal(read_file(path), np.tile(whole, 2))


def test_an_ogg_with_a_hole_is_refused(tmp_path):
    ogg = ffmpeg(read_file(DEMO), "-f ogg")
    (tmp_path / "hole.ogg").write_bytes(ogg[:7000] + bytes(3000) + ogg[10_000:])
    with pytest.raises(KwsError, match="damaged"):
        read_file(tmp_path / "hole.ogg")


def test_a_playlist_opens_no_other_file(tmp_path):
    speech_file(tmp_path)
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile speech.wav\n")
    with pytest.raises(KwsError, match="not WAV"):
        read_file(tmp_path / "list.m4a")


def test_without_pyav_a_voice_memo_names_the_extra(tmp_path):
    ffmpeg(speech(), "", tmp_path / "memo.m4a")
    script = "import sys, kws; sys.modules['av'] = None; kws.read_file('memo.m4a')"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert "KwsError: cannot read memo.m4a" in done.stderr
    assert "pip install '.[media]'" in done.stderr


def test_ctrl_c_is_not_taken_for_the_end_of_an_mp3(tmp_path, monkeypatch):
    ffmpeg(read_file(DEMO), "", tmp_path / "demo.mp3")
    blocks = stream_file(tmp_path / "demo.mp3")
    next(blocks)
    read = Part.readinto

    def interrupted(part, buffer):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)
        return read(part, buffer)

    monkeypatch.setattr(Part, "readinto", interrupted)
    with pytest.raises(KeyboardInterrupt):
        next(blocks)


@pytest.mark.parametrize("suffix", ["wav", "m4a"])
def test_a_channel_can_be_chosen(suffix, tmp_path):
    path = tmp_path / f"pair.{suffix}"
    ffmpeg(np.column_stack([speech(["yes"]), speech(["stop"])]), "", path)
    assert [heard_in([read_file(path, channel=n)]) for n in (1, 2)] == [["yes"], ["stop"]]
    for channel in (0, 3):
        with pytest.raises(KwsError, match=f"no channel {channel}.*has 2"):
            read_file(path, channel=channel)
