"""Remote control, through a real broker."""

import signal
import subprocess

import pytest
from rigs.microphones import UsbMicrophone
from rigs.running import start_kws, wait_until
from rigs.speech import LISTEN, speech
from support import run_kws

from kws import Microphone, Spotter
from kws.outputs.controls import MuteSwitch, SensitivitySlider
from kws.outputs.mqtt import Broker, Mqtt

MUTE, SENSITIVITY = "kws/hall/mute", "kws/hall/sensitivity"
SWITCH = "homeassistant/switch/kws-hall/mute/config"
SLIDER = "homeassistant/number/kws-hall/sensitivity/config"


def hall(broker):
    return (*LISTEN, "--name", "hall", "--mqtt", f"mqtt://127.0.0.1:{broker.port}")


def controlled(broker, spotter, microphone):
    switch = MuteSwitch(microphone)
    settings = Broker(f"mqtt://127.0.0.1:{broker.port}")
    return Mqtt(settings, "hall", spotter.labels, False, [switch, SensitivitySlider(spotter)])


def test_a_muted_microphone_hears_nothing_and_a_local_resume_shows(broker):
    listen = (*hall(broker), "--mqtt-control")
    with UsbMicrophone() as usb, start_kws(*listen, env=usb.env) as kws:
        kws.expect("listening")
        assert broker.payloads(MUTE, 1) == ["OFF"]
        broker.publish(f"{MUTE}/set", "ON")
        assert broker.payloads(MUTE, 2) == ["OFF", "ON"]
        usb.play(speech(["yes"]))
        with pytest.raises(subprocess.TimeoutExpired):
            kws.wait(5)
        assert broker.payloads(MUTE, 2) == ["OFF", "ON"]
        kws.send_signal(signal.SIGUSR2)
        usb.play(speech(["stop"]))
        assert kws.labels(1) == ["stop"]
        assert broker.payloads(MUTE, 3) == ["OFF", "ON", "OFF"]


def test_the_switch_shows_a_local_mute_and_can_end_it(broker):
    listen = (*hall(broker), "--mqtt-control")
    with UsbMicrophone() as usb, start_kws(*listen, env=usb.env) as kws:
        kws.expect("listening")
        assert broker.payloads(MUTE, 1) == ["OFF"]
        for count, number in enumerate((signal.SIGUSR1, signal.SIGUSR2, signal.SIGUSR1), 2):
            kws.send_signal(number)
            broker.payloads(MUTE, count)
        broker.publish(f"{MUTE}/set", "OFF")
        broker.payloads(MUTE, 5)
        usb.play(speech(["stop"]))
        assert kws.labels(1) == ["stop"]
        assert broker.payloads(MUTE, 5) == ["OFF", "ON", "OFF", "ON", "OFF"]


def test_retained_and_malformed_commands_change_nothing(broker, warnings_logged):
    broker.publish(f"{MUTE}/set", "ON", retain=True)
    broker.publish(f"{SENSITIVITY}/set", "1", retain=True)
    broker.payloads(f"{SENSITIVITY}/set", 1)
    spotter, microphone = Spotter(), Microphone()
    bad = ["nan", "inf", "-0.1", "1.5", "0,7", "yes=1", "toggle", b"\xff", "x" * 100_000]
    with controlled(broker, spotter, microphone):
        broker.payloads("kws/hall/status", 1)
        for command in bad:
            broker.publish(f"{MUTE}/set", command)
            broker.publish(f"{SENSITIVITY}/set", command)
        broker.publish(f"{SENSITIVITY}/set", " 0.75\n")
        assert broker.payloads(SENSITIVITY, len(bad) + 2) == ["0.5"] * (len(bad) + 1) + ["0.75"]
    assert (spotter.sensitivity(), microphone.is_muted) == (0.75, False)
    assert len(warnings_logged) == 2 + 2 * len(bad)
    assert max(map(len, warnings_logged)) < 200


def test_the_controls_keep_their_state_and_work_after_the_broker_restarts(broker):
    microphone = Microphone()
    with controlled(broker, Spotter(), microphone):
        broker.payloads("kws/hall/status", 1)
        broker.publish(f"{MUTE}/set", "on")
        broker.payloads(MUTE, 2)
        broker.stop()
        broker.start()
        assert broker.payloads(MUTE, 3)[-1] == "ON"
        broker.publish(f"{MUTE}/set", "OFF")
        wait_until(lambda: not microphone.is_muted)


def test_there_is_no_control_unless_asked_for_and_no_switch_without_a_microphone(broker):
    assert run_kws(*hall(broker), "--demo", "--mqtt-control").returncode == 0
    assert run_kws(*hall(broker), "--demo").returncode == 0
    offered, removed = broker.payloads(SLIDER, 2)
    assert f"{SENSITIVITY}/set" in offered
    assert removed == ""
    assert broker.payloads(SENSITIVITY, 1) == ["1"]
    assert broker.payloads(SWITCH, 0) == []
