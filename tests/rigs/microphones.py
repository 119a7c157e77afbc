"""Virtual microphones. A program started with a rig's `env` finds it through real PortAudio."""

import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soxr
from rigs.running import wait_until
from support import RATE_HZ


def as_int16(samples):
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2").tobytes()


class _Rig(ExitStack):
    def __init__(self):
        super().__init__()
        # Not under pytest's folder, whose paths are too long for a socket.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.env = os.environ | {"ALSA_CONFIG_PATH": str(self.folder / "alsa.conf")}


class PulseMicrophone(_Rig):
    """The default device of a private PulseAudio server: the monitor of a null sink."""

    def __init__(self):
        super().__init__()
        self._socket = self.folder / "socket"
        (self.folder / "alsa.conf").write_text(
            f'pcm.monitor {{ type pulse server "unix:{self._socket}" device "room.monitor" }}\n'
            'pcm.default { type asym capture.pcm "monitor" }\n'
        )
        (self.folder / "client.conf").write_text("autospawn = no\n")
        self.env |= {
            "HOME": str(self.folder),
            "XDG_RUNTIME_DIR": str(self.folder),
            "PULSE_SERVER": f"unix:{self._socket}",
            "PULSE_CLIENTCONFIG": str(self.folder / "client.conf"),
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.folder}/none",
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self.folder}/none",
        }
        self.callback(self.stop)
        self.start()

    def start(self):
        modules = [
            f"module-null-sink sink_name=room rate={RATE_HZ} channels=1 format=s16le norewinds=1",
            f"module-native-protocol-unix socket={self._socket} auth-anonymous=1",
        ]
        options = "-n --daemonize=no --exit-idle-time=-1 --use-pid-file=no --disable-shm=yes"
        modest = "--realtime=no --high-priority=no"
        self._server = subprocess.Popen(
            ["pulseaudio", *options.split(), *modest.split(), *(f"--load={m}" for m in modules)],
            env=self.env,
            stderr=subprocess.DEVNULL,
        )
        wait_until(self._socket.exists)

    def stop(self):
        self._server.kill()
        self._server.wait()
        self._socket.unlink(missing_ok=True)

    def freeze(self):
        self._server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._server.send_signal(signal.SIGCONT)

    def play(self, samples):
        """Returns when the 16 kHz `samples` have been played."""
        command = ["pacat", "--device=room", f"--rate={RATE_HZ}", "--channels=1", "--format=s16le"]
        subprocess.run(command, input=as_int16(samples), env=self.env, check=True)


class UsbMicrophone(_Rig):
    """The only device: 48 kHz stereo and nothing else."""

    def __init__(self, name="usb"):
        super().__init__()
        self._audio = self.folder / "audio.raw"
        source, library = Path(__file__).with_name("usb_microphone.c"), self.folder / "usb.so"
        flags = ["-Wall", "-Wextra", "-Werror", "-DPIC", "-fPIC", "-shared"]
        subprocess.run(["cc", *flags, source, "-o", library, "-lasound"], check=True)
        (self.folder / "alsa.conf").write_text(
            f'pcm_type.usb_microphone {{ lib "{library}" }}\n'
            f'pcm.{name} {{ type usb_microphone file "{self._audio}" }}\n'
            # PortAudio 19.6 fails an assertion if, unlike on any real machine, every entry works.
            'pcm.absent { type usb_microphone file "" }\n'
        )
        self.plug_in()

    def join(self, other):
        """Have programs find the device of `other` too."""
        with (self.folder / "alsa.conf").open("a") as settings:
            settings.write((other.folder / "alsa.conf").read_text())

    def plug_in(self):
        self._audio.touch()

    def unplug(self):
        self._audio.unlink()

    def play(self, samples, gains=(1, 1), offset=0):
        """Queues the 16 kHz `samples`, with a gain for each channel, and returns at once."""
        stereo = np.outer(soxr.resample(samples, RATE_HZ, 48_000), gains) + offset
        with self._audio.open("ab") as audio:
            audio.write(as_int16(stereo))
