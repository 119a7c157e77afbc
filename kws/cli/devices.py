"""`kws devices`"""

import argparse
import json
import threading
from concurrent.futures import Future

from kws.audio.devices import ANSWER_S, NO_ANSWER, Device, Unavailable, abandon, choose, microphones
from kws.cli import options, unattended


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    unattended.own_stderr()
    devices = _microphones_in_time()
    chosen = choose(devices, None)
    for device in devices:
        if args.json:
            facts = {"name": device.name, "channels": device.channels, "rate_hz": device.rate_hz}
            print(json.dumps(facts | {"default": device is chosen}))
        else:
            mark = "*" if device is chosen else " "
            print(f"{mark} {device.name}  ({device.rate_hz} Hz, {device.channels} channels)")


def _microphones_in_time() -> list[Device]:
    """PortAudio would wait for ever on a frozen sound server."""
    answer: Future[list[Device]] = Future()

    def ask() -> None:
        try:
            answer.set_result(microphones())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    try:
        return answer.result(ANSWER_S)
    except TimeoutError:
        abandon()
        raise Unavailable(NO_ANSWER) from None
