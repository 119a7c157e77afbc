"""Through real PortAudio, in a process of its own because ALSA reads its settings only once."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from rigs.microphones import PulseMicrophone, UsbMicrophone
from rigs.running import Running, start_kws, wait_until
from rigs.speech import LISTEN, WORDS, speech
from support import assert_refused, run_kws


@contextmanager
def listening(rig, *options):
    with rig() as microphone, start_kws(*LISTEN, *options, env=microphone.env) as kws:
        kws.expect("listening")
        yield microphone, kws


def assert_hears(microphone, kws, **options):
    microphone.play(speech(["yes"]), **options)
    assert kws.labels(1) == ["yes"]


def test_an_i2s_microphone_with_dc_and_a_dead_left_channel_is_heard():
    with listening(UsbMicrophone) as (microphone, kws):
        assert_hears(microphone, kws, gains=(0, 0.5), offset=(0, 0.05))


def test_a_device_that_is_late_and_is_then_unplugged_is_waited_for():
    with UsbMicrophone() as microphone:
        microphone.unplug()
        with start_kws(*LISTEN, "--device", "usb", env=microphone.env) as kws:
            kws.expect("no microphone")
            microphone.plug_in()
            kws.expect("listening")
            microphone.unplug()
            kws.expect("no microphone", times=2)
            microphone.plug_in()
            kws.expect("reopened usb")
            assert_hears(microphone, kws)
            assert kws.logged("stopped sending audio") == 1


def test_a_busy_device_is_explained_and_taken_when_it_is_free():
    with (
        listening(UsbMicrophone) as (microphone, first),
        start_kws(*LISTEN, env=microphone.env) as second,
    ):
        second.expect("keeps it busy")
        first.finish(signal.SIGTERM)
        second.expect("listening")


@pytest.mark.parametrize(("fault", "repair"), [("freeze", "thaw"), ("stop", "start")])
def test_listening_resumes_when_the_sound_server_does(fault, repair):
    with listening(PulseMicrophone) as (microphone, kws):
        getattr(microphone, fault)()
        kws.expect("stopped sending audio")
        getattr(microphone, repair)()
        kws.expect("reopened")
        assert_hears(microphone, kws)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 0)])
def test_it_can_be_stopped_while_the_sound_server_is_frozen(stop, status):
    with listening(PulseMicrophone) as (microphone, kws):
        microphone.freeze()
        kws.expect("stopped sending audio")
        assert kws.finish(stop) == status
        assert not kws.logged("Traceback")


def test_without_waiting_a_frozen_server_or_a_wrong_name_is_an_error():
    with listening(PulseMicrophone, "--no-wait") as (microphone, kws):
        done = run_kws("listen", "--no-wait", "--device", "headset", env=microphone.env)
        assert_refused(done, "'headset'", "'default'")
        microphone.freeze()
        assert kws.finish() == 1
        assert "stopped sending audio" in kws.err[-1]


def test_zeros_get_one_warning_and_listening_goes_on():
    with listening(UsbMicrophone) as (microphone, kws):
        kws.expect("only zeros")
        assert_hears(microphone, kws)
        assert kws.logged("only zeros") == 1


def test_an_overflow_in_the_driver_is_reported_and_survived():
    with listening(UsbMicrophone) as (microphone, kws):
        microphone.play(speech(["yes"]))
        kws.labels(1)
        kws.send_signal(signal.SIGSTOP)
        time.sleep(1.2)  # longer than the device's buffer
        kws.send_signal(signal.SIGCONT)
        kws.expect("audio was lost")
        microphone.play(speech(["stop"]))
        assert kws.labels(2) == WORDS


def test_a_slow_reader_lags_by_a_bounded_time_and_is_told():
    script = """if True:
        import time, kws
        with kws.Microphone() as microphone:
            while microphone.dropouts < 5:
                time.sleep(0.1)
            print(len(microphone.read()) / 16000)
    """
    with UsbMicrophone() as usb, Running([sys.executable, "-c", script], env=usb.env) as reader:
        assert reader.finish() == 0
        assert float(reader.out[0]) <= 3
        assert reader.logged("audio was lost") == 1


def test_signals_mute_and_resume_without_closing_the_device():
    with listening(PulseMicrophone) as (microphone, kws):
        kws.send_signal(signal.SIGUSR1)
        microphone.play(speech(["stop"]))
        kws.send_signal(signal.SIGUSR2)
        assert_hears(microphone, kws)
        assert not kws.logged("reopened")


def test_what_is_said_while_muted_is_not_heard_later_nor_counted_as_lost():
    script = """if True:
        import sys, kws
        with kws.Microphone() as microphone:
            with microphone.muted():
                print("muted", file=sys.stderr)
                input()
            print("resumed", file=sys.stderr)
            print(next(iter(kws.Listener(microphone))).label, microphone.dropouts)
    """
    command = [sys.executable, "-c", script]
    with (
        PulseMicrophone() as room,
        Running(command, env=room.env, stdin=subprocess.PIPE) as program,
    ):
        program.expect("muted")
        room.play(speech(["stop", "stop"]))  # longer than the backlog
        print(file=program.stdin, flush=True)
        program.expect("resumed")
        room.play(speech(["yes"]))
        assert program.finish() == 0
        assert program.out == ["yes 0\n"]


def test_without_portaudio_the_package_is_named_and_files_still_work():
    script = """if True:
        import ctypes.util, sys
        from kws.cli.main import main
        find = ctypes.util.find_library
        ctypes.util.find_library = lambda name: None if "portaudio" in name else find(name)
        sys.exit(main(["listen", "--demo", "--json", "--sensitivity", "1"]) or main(["listen"]))
    """
    with Running([sys.executable, "-c", script]) as kws:
        assert kws.finish() == 1
        assert "yes" in kws.labels(1)
        assert len(kws.err) == kws.logged("apt install libportaudio2") == 1


def test_waiting_for_one_device_disturbs_no_other_stream():
    script = """if True:
        import sys, threading, kws, sounddevice
        def first_word(name):
            print(next(iter(kws.Listener(kws.Microphone(name)))).label, flush=True)
        with kws.Microphone("usb") as steady, sounddevice.InputStream(48000, device="own") as own:
            late = threading.Thread(target=first_word, args=["late"])
            late.start()
            while late.is_alive():
                own.read(len(steady.read()) * 3)
            own.read(4800)
    """
    setup = "import logging; logging.basicConfig(level='INFO')\n"
    with UsbMicrophone() as usb, UsbMicrophone("own") as own, UsbMicrophone("late") as late:
        usb.join(own)
        usb.join(late)
        late.unplug()
        with Running([sys.executable, "-c", setup + script], env=usb.env) as program:
            program.expect("waiting, because")
            late.plug_in()
            wait_until(lambda: late.play(speech(["yes"])) or program.out, lambda: program.err)
            assert program.finish() == 0
            assert program.out == ["yes\n"]
            assert not program.logged("stopped sending audio")


def test_it_opens_without_with_and_an_inner_mute_leaves_the_outer_on():
    script = """if True:
        import sys, kws
        microphone = kws.Microphone(channel=2)
        microphone.read()
        print("open", file=sys.stderr)
        while not microphone.read().any():
            pass
        with microphone.muted():
            with microphone.muted():
                pass
            microphone.read(16000)
            print(microphone.read(8000).any())
        print(microphone.read(16000).any())
    """
    with UsbMicrophone() as usb, Running([sys.executable, "-c", script], env=usb.env) as program:
        program.expect("open")
        usb.play(speech(["yes"] * 9), gains=(0, 1), offset=(0, 0.1))
        assert program.finish() == 0
        assert program.out == ["False\n", "True\n"]
