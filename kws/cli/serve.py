"""`kws serve`"""

import argparse
import signal
from functools import partial

from kws.cli import options, unattended


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_spotting(parser)
    unattended.add_arguments(parser)
    parser.add_argument(
        "--host", default="127.0.0.1", help="default: this machine only; 0.0.0.0 for the network"
    )
    parser.add_argument("--port", type=options.whole_number, default=10400, help="default 10400")
    parser.add_argument("--zeroconf", action="store_true", help="let Home Assistant discover it")
    parser.add_argument("--language", default="en", help="of the model's words; default en")
    parser.add_argument(
        "--max-connections", type=options.positive_int, default=128, metavar="N", help="default 128"
    )
    parser.add_argument(
        "--idle-timeout",
        type=options.positive_float,
        default=60.0,
        metavar="SECONDS",
        help="drop a client that has not begun to listen, or is unreachable; default 60",
    )


def run(args: argparse.Namespace) -> None:
    import asyncio
    from copy import deepcopy

    from kws.outputs.systemd import Watchdog
    from kws.server.service import Server, Service
    from kws.server.session import Session, describe
    from kws.spotter import Spotter

    spotter = Spotter(**options.spotter_arguments(args))  # each client gets a copy
    name = f"kws-{unattended.device_name(args)}" if args.zeroconf else None
    service = Service(args.host, args.port, args.max_connections, args.idle_timeout, name)
    info = describe(f"kws {args.name}" if args.name else "kws", spotter.labels, args.language)
    server = Server(service, partial(Session, info, partial(deepcopy, spotter)))
    stop = asyncio.Event()
    with Watchdog() as watchdog, asyncio.Runner() as runner:
        loop = runner.get_loop()
        # An exception raised inside the loop would land in some client's task.
        signal.signal(
            signal.SIGTERM, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set)
        )
        runner.run(server.run(stop, watchdog.alive))
