"""M4A, AAC, WebM and the sound of videos, decoded by PyAV: the `media` extra."""

import io
from collections.abc import Iterator
from itertools import groupby

import av
import numpy as np

from kws.arrays import Floats
from kws.audio.convert import Converter
from kws.errors import KwsError

# No playlists, which would have FFmpeg open other files or the network.
_CONTAINERS = "aac,ac3,amr,asf,avi,caf,matroska,mov,mpegts,ogg"


def decode(stream: io.RawIOBase, channel: int | None) -> Iterator[Floats]:
    """16 kHz mono from the first audio track."""
    try:
        with av.open(stream, "r", container_options={"format_whitelist": _CONTAINERS}) as container:
            if not container.streams.audio:
                raise KwsError("it has no audio track")
            frames = container.decode(audio=0)
            for (rate_hz, layout), run in groupby(frames, lambda f: (f.sample_rate, f.layout.name)):
                channels = av.AudioLayout(layout).nb_channels
                convert = Converter(rate_hz, channels, channel)
                to_floats = av.AudioResampler("flt")
                for frame in run:
                    for floats in to_floats.resample(frame):
                        yield convert(np.asarray(floats.to_ndarray(), "f").reshape(-1, channels))
                yield convert(np.zeros((0, channels), np.float32), last=True)
    except av.FFmpegError as error:
        raise KwsError(
            "it is damaged, or is not WAV, FLAC, Ogg, Opus, MP3, M4A, AAC or WebM"
        ) from error
