"""The MQTT options of `kws listen`, and the output that they describe."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from kws.cli import unattended

if TYPE_CHECKING:
    from kws.audio.microphone import Microphone
    from kws.outputs.base import Output
    from kws.spotter import Spotter


def add_arguments(group: argparse._ActionsContainer) -> None:
    group.add_argument("--mqtt", metavar="URL", help="mqtt://[USER@]HOST[:PORT], or mqtts://")
    group.add_argument(
        "--mqtt-password-file", type=Path, metavar="FILE", help="holds the password of USER"
    )
    group.add_argument("--mqtt-ca", type=Path, metavar="FILE", help="default: the system's")
    group.add_argument(
        "--mqtt-discovery",
        default="homeassistant",
        metavar="PREFIX",
        help="of Home Assistant's topics; '' for no discovery",
    )
    group.add_argument(
        "--mqtt-control",
        action="store_true",
        help="let the broker's clients mute the microphone and set the sensitivity",
    )


def output(args: argparse.Namespace, spotter: Spotter, microphone: Microphone | None) -> Output:
    from kws.outputs.controls import Control, MuteSwitch, SensitivitySlider
    from kws.outputs.mqtt import Broker, Mqtt

    broker = Broker(args.mqtt, args.mqtt_password_file, args.mqtt_ca, args.mqtt_discovery)
    controls: list[Control] = []
    if args.mqtt_control:
        controls.append(SensitivitySlider(spotter))
        if microphone:
            controls.append(MuteSwitch(microphone))
    live = microphone is not None
    return Mqtt(broker, unattended.device_name(args), spotter.labels, live, controls)
