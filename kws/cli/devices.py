"""`kws devices`"""

import argparse
import json

from kws.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from kws.audio.devices import choose, microphones

    devices = microphones()
    chosen = choose(devices, None)
    for device in devices:
        if args.json:
            facts = {"name": device.name, "channels": device.channels, "rate_hz": device.rate_hz}
            print(json.dumps(facts | {"default": device is chosen}))
        else:
            mark = "*" if device is chosen else " "
            print(f"{mark} {device.name}  ({device.rate_hz} Hz, {device.channels} channels)")
