import sys
from pathlib import Path

import soundfile
from rigs.microphones import PulseMicrophone, UsbMicrophone
from rigs.running import Running, wait_until
from rigs.speech import WORDS, heard_in, speech
from support import RATE_HZ

from kws.audio.files import DEMO


def start(name, *arguments, **options):
    script = Path(__file__).parents[1] / "examples" / name
    return Running([sys.executable, script, *arguments], **options)


def test_words_in_file():
    with start("words_in_file.py", DEMO) as example:
        assert example.finish() == 0
        assert "label='yes'" in example.out[0]


def test_reply_goes_on_listening_after_it_has_spoken():
    with PulseMicrophone() as room, start("reply.py", env=room.env) as example:
        wait_until(lambda: example.out)
        for count, word in enumerate(WORDS, 2):
            room.play(speech([word]))
            wait_until(lambda count=count: len(example.out) >= count)
        assert [line.strip() for line in example.out[1:]] == WORDS


def test_dictate_keeps_what_follows_the_word(tmp_path):
    with UsbMicrophone() as usb, start("dictate.py", tmp_path / "a.wav", env=usb.env) as example:
        wait_until(lambda: example.out)
        usb.play(speech(["yes", "left"]))
        assert example.finish() == 0
    sentence, _ = soundfile.read(tmp_path / "a.wav", dtype="float32")
    assert len(sentence) == 3.5 * RATE_HZ
    assert heard_in([sentence])[-1] == "left"
