"""`kws listen --mqtt` and `kws serve` against the real Home Assistant core and mosquitto.

Everything runs in a private network namespace that has only loopback. Linux only. The first run
installs Home Assistant.
"""

import argparse
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from environments import python_for
from rigs.broker import Mosquitto
from rigs.microphones import UsbMicrophone, as_int16
from rigs.running import Running, free_port, start_kws, wait_until
from rigs.speech import speech

from kws.model import Model, load_window

ISOLATED = ["unshare", "--net", "--map-root-user", "sh", "-ec", 'ip link set lo up; exec "$@"', "-"]
WAKE, COMMAND = "hey toaster", "hello computer"
STATUS, WORD = "binary_sensor.kws_hall_connectivity", "event.kws_hall_last_word"
MUTE, SENSITIVITY = "switch.kws_hall_mute", "number.kws_hall_sensitivity"
UNHEARD_S = 4  # for a phrase to be played to the end
COMPLAINT = r"(WARNING|ERROR):homeassistant\.(components\.(mqtt|wyoming)|helpers\.template)"


class HomeAssistant(Running):
    def __init__(self, python: Path, folder: Path) -> None:
        script = Path(__file__).with_name("home_assistant_core.py")
        super().__init__([python, script, folder], stdin=subprocess.PIPE)

    def ask(self, *request: object) -> Any:
        answered = len(self.out)
        print(json.dumps(request), file=self.stdin, flush=True)
        while len(self.out) == answered:  # its first imports can take minutes
            if self.output_ended() or self.logged("Traceback"):
                self.finish(signal.SIGKILL)
                sys.exit(f"Home Assistant failed at {request}")
            time.sleep(0.03)
        return json.loads(self.out[answered])

    def shows(self, entity_id: str, expected: object, key: str = "state") -> None:
        check(f"{entity_id}: {key}", lambda: self.ask("state", entity_id).get(key), expected)


def check(what: str, observe: Callable[[], object], expected: object) -> None:
    wait_until(lambda: observe() == expected, lambda: f"{what} is {observe()}, not {expected}")
    print(f"ok  {what} = {expected}", flush=True)


def check_mqtt(home: HomeAssistant, broker: Mosquitto, usb: UsbMicrophone, folder: Path) -> None:
    other = {"set_client_cert": False, "set_ca_cert": "off"}
    form = {"broker": "127.0.0.1", "port": broker.port, "other_settings": other}
    home.ask("add_integration", "mqtt", {"next_step_id": "broker"}, form)
    options = ["--json", "--name", "hall", "--mqtt", f"mqtt://127.0.0.1:{broker.port}"]
    listen = partial(start_kws, "listen", *options, env=usb.env)
    trigger_words, fired = partial(home.ask, "trigger_words"), partial(home.ask, "fired")

    with listen("--keyword", WAKE, "--keyword", COMMAND, "--mqtt-control") as kws:
        kws.expect("listening")
        home.shows(STATUS, "on")
        check("triggers", trigger_words, sorted([WAKE, COMMAND]))
        home.ask("attach_triggers")
        usb.play(speech([WAKE]))
        home.shows(WORD, WAKE, "event_type")
        check("fired", fired, [WAKE])
        check_controls(home, usb)
        heard_at = home.ask("state", WORD)["state"]
    home.shows(STATUS, "off")
    home.shows(MUTE, "unavailable")
    home.shows(WORD, heard_at)  # a change of state would start automations

    # Other words, one of which looks like a template, and no remote control.
    model, odd = load_window(), "{{ 1 + 1 }}"
    words = tuple(odd if word == "yes" else word for word in model.keywords)
    Model(replace(model, keywords=words)).save(folder / "odd.kws")
    with listen("--model", folder / "odd.kws", "--sensitivity", 1) as kws:
        kws.expect("listening")
        check("triggers", trigger_words, sorted(words))
        home.shows(MUTE, None)
        home.shows(SENSITIVITY, None)
        home.shows(WORD, heard_at)
        home.ask("attach_triggers")
        usb.play(speech(["yes", "on"]))
        check("fired", fired, [WAKE, COMMAND, odd, "on"])
        home.shows(WORD, "on", "event_type")


def check_controls(home: HomeAssistant, usb: UsbMicrophone) -> None:
    home.shows(SENSITIVITY, "0.5")
    home.ask("act", SENSITIVITY, "set_value", {"value": 0.7})
    home.shows(SENSITIVITY, "0.7")
    home.shows(MUTE, "off")
    home.ask("act", MUTE, "turn_on", {})
    home.shows(MUTE, "on")
    usb.play(speech([WAKE]))
    time.sleep(UNHEARD_S)
    home.ask("act", MUTE, "turn_off", {})
    home.shows(MUTE, "off")
    usb.play(speech([COMMAND]))
    check("fired, after a word while muted", partial(home.ask, "fired"), [WAKE, COMMAND])


def check_wyoming(home: HomeAssistant, folder: Path) -> None:
    port, recording = free_port(), folder / "speech.raw"
    words = ["--keyword", WAKE, "--keyword", COMMAND]
    with start_kws("serve", "--name", "hall", "--port", port, *words) as kws:
        kws.expect("serving on")
        title = home.ask("add_integration", "wyoming", {"host": "127.0.0.1", "port": port})
        check("the service's name", lambda: title, "kws hall")
        check("wake words", partial(home.ask, "wake_words"), [WAKE, COMMAND])
        for said, expected in ((WAKE, WAKE), (COMMAND, None)):
            recording.write_bytes(as_int16(speech([said])))
            heard = home.ask("detect", str(recording), WAKE)
            check(f"wake word found in {said!r}", lambda heard=heard: heard, expected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--isolated-with", type=Path, help=argparse.SUPPRESS)
    if not (python := parser.parse_args().isolated_with):
        again = [sys.executable, __file__, "--isolated-with", str(python_for("home-assistant"))]
        sys.exit(subprocess.call([*ISOLATED, *again]))
    with (
        tempfile.TemporaryDirectory() as scratch,
        Mosquitto(folder := Path(scratch)) as broker,
        UsbMicrophone() as usb,
        HomeAssistant(python, folder) as home,
    ):
        try:
            print("Home Assistant", home.ask("start"), flush=True)
            check_mqtt(home, broker, usb, folder)
            check_wyoming(home, folder)
            home.ask("stop")
        finally:
            sys.stderr.writelines(home.err)
        complaints = [line for line in home.err if re.match(COMPLAINT, line)]
        check("complaints in Home Assistant's log", lambda: complaints, [])


if __name__ == "__main__":
    main()
