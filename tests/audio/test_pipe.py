import io

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from rigs.encoders import ffmpeg
from rigs.speech import speech

from kws import KwsError, read_file
from kws.audio.pipe import ENCODINGS, Raw, stream_pipe

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (9000, 2)) * (1, 0.9)


class Trickle(io.BytesIO):
    def __init__(self, data, piece_bytes=4097):
        super().__init__(data)
        self.read1 = lambda _: self.read(piece_bytes)


def encoded(container, subtype="PCM_16", endian=None):
    file = io.BytesIO()
    soundfile.write(file, NOISE, 16_000, subtype, endian, container)
    return file.getvalue()


def piped(data, raw=None, **trickle):
    return np.concatenate(list(stream_pipe(Trickle(data, **trickle), "the pipe", raw)))


@given(piece_bytes=st.integers(97, 20_000), encoding=st.sampled_from(list(ENCODINGS)))
def test_raw_samples_survive_any_cutting(piece_bytes, encoding):
    data = encoded("RAW", ENCODINGS[encoding], "LITTLE")
    samples = piped(data, Raw(16_000, 2, encoding), piece_bytes=piece_bytes)
    assert np.allclose(samples, NOISE[:, 0], atol=0.02)


@pytest.mark.parametrize(
    "coding", [("WAV", "PCM_24"), ("WAVEX", "FLOAT"), ("RF64", "PCM_16"), ("WAV", "PCM_16", "BIG")]
)
def test_a_wav_stream_equals_the_file(coding, tmp_path):
    (tmp_path / "a.wav").write_bytes(encoded(*coding))
    assert np.array_equal(piped(encoded(*coding)), read_file(tmp_path / "a.wav"))


@pytest.mark.parametrize("length", [0, 0x7FFF_F000, 0x8000_0000, 0xFFFF_FFFF])
def test_a_placeholder_for_the_length_is_ignored(length):
    wav = encoded("WAV")
    assert len(piped(wav[:40] + length.to_bytes(4, "little") + wav[44:])) == len(NOISE)


def test_tags_after_the_samples_are_not_played():
    assert len(piped(encoded("WAV") + b"LIST\x08\0\0\0INFOtext")) == len(NOISE)


def test_raw_audio_that_begins_like_an_mp3_is_still_raw():
    assert len(piped(b"\xff\xfb\x90\x00" * 500)) == 1000


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lambda: b"", "holds no audio"),
        (lambda: b"RIFF1234WAVE", "damaged"),
        (lambda: encoded("WAV") * 2, "second WAV"),
        (lambda: ffmpeg(speech(), "-f adts"), "--input FILE"),
        (lambda: ffmpeg(speech(), "-f mp3 -id3v2_version 0"), "--input FILE"),
        (lambda: ffmpeg(speech(), "-f mp3 -ar 44100 -q:a 2")[999:], "--input FILE"),
        (lambda: ffmpeg(speech(), "-f mp2"), "--input FILE"),
        (lambda: ffmpeg(speech(), "-f mpegts"), "--input FILE"),
        (lambda: encoded("FLAC"), "--input FILE"),
        (lambda: encoded("WAV", "IMA_ADPCM"), "cannot be streamed"),
    ],
)
def test_what_a_pipe_cannot_carry_is_refused(data, cause):
    with pytest.raises(KwsError, match=f"the pipe.*{cause}"):
        piped(data())


@given(seed=st.integers(0, 999), level=st.sampled_from([2, 9, 99, 9999]))
def test_raw_noise_is_never_taken_for_compressed_audio(seed, level):
    noise = np.random.default_rng(seed).normal(0, level, 5000).astype("<i2")
    assert len(piped(noise.tobytes())) == len(noise)
