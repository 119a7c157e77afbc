import numpy as np
import pytest
import soundfile
import soxr
from rigs.speech import WORDS, heard_in, speech, speech_file
from scipy.io import wavfile
from support import RATE_HZ, say, spaced

from kws import KwsError, Model, read_file, stream_file
from kws.classifier import Classifier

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
    classify, path = Classifier(Model.load()), tmp_path / "word"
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
        (lambda path: path.write_bytes(b"\0\0\0\x1cftypM4A " + bytes(99)), "ffmpeg -i"),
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
