import json

from rigs.microphones import PulseMicrophone, UsbMicrophone
from support import assert_refused, run_kws


def test_microphones_are_listed_and_their_absence_is_explained():
    with UsbMicrophone() as usb:
        assert run_kws("devices", env=usb.env).stdout == "* usb  (48000 Hz, 2 channels)\n"
        listed = json.loads(run_kws("devices", "--json", env=usb.env).stdout)
        assert listed == {"name": "usb", "channels": 2, "rate_hz": 48_000, "default": True}
        usb.unplug()
        assert_refused(run_kws("devices", env=usb.env), "no microphone", "audio group")


def test_a_frozen_sound_server_is_named():
    with PulseMicrophone() as room:
        room.freeze()
        assert_refused(run_kws("devices", env=room.env), "does not answer")
