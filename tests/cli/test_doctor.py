from rigs.microphones import UsbMicrophone
from rigs.running import start_kws
from rigs.speech import speech
from support import run_kws


def test_a_working_microphone_passes_with_its_quirks_noted():
    with UsbMicrophone() as usb, start_kws("doctor", "--seconds", 3, env=usb.env) as doctor:
        doctor.expect("say a keyword")
        usb.play(speech(["yes"]), gains=(0, 1), offset=(0, 0.05))
        assert doctor.finish() == 0
    report = "".join(doctor.out)
    for fact in ("usb (48000 Hz, stereo)", "the left is dead", "note DC offset", "ok   heard: yes"):
        assert fact in report


def test_only_the_chosen_channel_is_examined():
    with UsbMicrophone() as usb:
        with start_kws("doctor", "--seconds", 2, "--channel", 1, env=usb.env) as doctor:
            doctor.expect("say a keyword")
            usb.play(speech(["yes"]), gains=(0, 1))
            assert doctor.finish() == 1
        missing = run_kws("doctor", "--channel", 3, env=usb.env)
    assert "only zeros" in "".join(doctor.out)
    assert "FAIL there is no channel 3" in missing.stdout


def test_a_muted_microphone_fails():
    with UsbMicrophone() as usb:
        done = run_kws("doctor", "--seconds", 1, env=usb.env)
    assert done.returncode == 1
    assert "FAIL the microphone gives only zeros" in done.stdout


def test_one_failure_does_not_hide_the_next():
    with UsbMicrophone() as usb:
        usb.unplug()
        done = run_kws("doctor", "--model", "missing.kws", env=usb.env)
    assert done.returncode == 1
    assert "FAIL there is no model file" in done.stdout
    assert "FAIL no microphone" in done.stdout
