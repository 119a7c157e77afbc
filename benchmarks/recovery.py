"""How long `kws listen` takes to come back after a fault, and to stop, on virtual microphones."""

import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from rigs.microphones import PulseMicrophone, UsbMicrophone
from rigs.running import start_kws

OUTAGES_S = (0.2, 3.5, 8.0, 9.0)  # over before it is noticed, and at phases of the back-off


def recovery_s(env: dict[str, str], fault: Callable[[], None], repair: Callable[[], None]) -> float:
    times = []
    with start_kws("listen", env=env) as kws:
        kws.expect("listening")
        for outage_s in OUTAGES_S:
            reopened = kws.logged("reopened")
            fault()
            time.sleep(outage_s)
            start = time.monotonic()
            repair()
            if fault.__name__ != "freeze" or kws.logged("stopped sending") > reopened:
                kws.expect("reopened", reopened + 1)  # after a short freeze the stream just goes on
                times.append(time.monotonic() - start)
    return max(times)


def exit_s(room: PulseMicrophone, stop: signal.Signals) -> float:
    with start_kws("listen", env=room.env) as kws:
        kws.expect("listening")
        room.freeze()
        kws.expect("stopped sending audio")
        start = time.monotonic()
        kws.finish(stop)
        room.thaw()
        return time.monotonic() - start


if __name__ == "__main__":
    with UsbMicrophone() as usb, PulseMicrophone() as room:
        print(f"plugged in again: {recovery_s(usb.env, usb.unplug, usb.plug_in):.1f} s")
        print(f"sound server restarted: {recovery_s(room.env, room.stop, room.start):.1f} s")
        print(f"sound server thawed: {recovery_s(room.env, room.freeze, room.thaw):.1f} s")
        for stop in (signal.SIGINT, signal.SIGTERM):
            print(f"{stop.name} while it is frozen: {exit_s(room, stop):.1f} s")
