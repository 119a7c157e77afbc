import json

import pytest
from rigs.microphones import PulseMicrophone, UsbMicrophone
from rigs.running import start_kws
from support import spaced

from kws import Spotter
from kws.audio.files import read_file

LISTEN = ("listen", "--json", "--sensitivity", "1")


@pytest.fixture(scope="module")
def real_clips(data):
    """A "yes" and a "stop" that the model is sure of, so that only the audio path can fail."""
    folder = data / "speech_commands"
    names = (folder / "validation_list.txt").read_text().split()
    spotter = Spotter(sensitivity=0)

    def clear(word):
        for clip in (read_file(folder / name) for name in names if name.startswith(f"{word}/")):
            if [found.label for found in spotter.feed(clip) + spotter.flush()] == [word]:
                return clip
        raise AssertionError(f"the model never hears {word}")

    return [clear("yes"), clear("stop")]


@pytest.mark.parametrize(
    ("rig", "setup"), [(PulseMicrophone, "16000 Hz"), (UsbMicrophone, "48000 Hz, stereo")]
)
def test_real_clips_played_into_a_microphone_are_printed(rig, setup, real_clips):
    with rig() as microphone, start_kws(*LISTEN, env=microphone.env) as kws:
        kws.expect("listening")
        microphone.play(spaced(real_clips, 1.5))
        assert kws.labels(2) == ["yes", "stop"]
        assert kws.err[0].startswith("listening")
        assert setup in kws.err[0]
        assert json.loads(kws.out[0]).keys() == {"label", "time", "score"}
