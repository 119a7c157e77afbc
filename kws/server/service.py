"""A Wyoming service over TCP, with the limits that the protocol itself lacks."""

import asyncio
import ipaddress
import logging
import math
import socket
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import cast

from wyoming.error import Error
from wyoming.event import async_read_event, async_write_event

from kws.errors import KwsError
from kws.server.pacing import Pacer
from kws.server.session import Session

log = logging.getLogger(__name__)

LARGEST_PART_BYTES = 1 << 20  # of an event's data, and of its payload
_ALIVE_EVERY_S = 1.0
_PROBES = 3
_LONGEST_KEEPALIVE_S = 32_767  # that Linux accepts


@dataclass(frozen=True)
class Service:
    host: str
    port: int
    most_connections: int
    idle_s: float
    announced_name: str | None  # by zeroconf


class _Refused(Exception):
    """Not a ValueError, which wyoming's reader would take for the end of the stream."""


class _BoundedReader:
    """All that wyoming asks of a reader. It would buffer any length that a client announced."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader = reader
        self.readline = reader.readline  # asyncio holds a line to 64 KiB

    async def readexactly(self, length: int) -> bytes:
        if length > LARGEST_PART_BYTES:
            raise _Refused(f"an event may hold {LARGEST_PART_BYTES} bytes: send shorter chunks")
        return await self._reader.readexactly(length)


class Server:
    def __init__(self, service: Service, new_session: Callable[[], Session]) -> None:
        self._service, self._new_session = service, new_session
        self._connections = 0

    async def run(self, stop: asyncio.Event, alive: Callable[[], None]) -> None:
        """`alive` is called once clients can connect, and then for as long as they are served."""
        server = await self._listen()
        async with AsyncExitStack() as stack:
            stack.push_async_callback(_stop_accepting, server)
            address, port = min(server.sockets, key=lambda each: each.family).getsockname()[:2]
            if name := self._service.announced_name:
                from kws.server.announce import announced

                await stack.enter_async_context(announced(name, address, port))
            log.info("serving on tcp://%s:%d", address, port)
            if not ipaddress.ip_address(address).is_loopback:
                log.warning("Wyoming has no passwords: anyone who can reach this port can use it")
            while not stop.is_set():
                alive()
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), _ALIVE_EVERY_S)

    async def _listen(self) -> asyncio.Server:
        host, port = self._service.host, self._service.port
        try:
            if host == "::":  # which asyncio would close to IPv4
                both = socket.create_server(
                    (host, port), family=socket.AF_INET6, dualstack_ipv6=True
                )
                return await asyncio.start_server(self._connected, sock=both)
            return await asyncio.start_server(self._connected, host, port)
        except (OSError, OverflowError, ValueError) as error:
            raise KwsError(
                f"cannot serve on {host} port {port} ({error}): choose another --host or --port"
            ) from error

    async def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._connections += 1
        try:
            with suppress(OSError, EOFError, asyncio.CancelledError):  # it left, or we are leaving
                if problem := await self._converse(reader, writer):
                    log.warning("dropped %s: %s", writer.get_extra_info("peername"), problem)
                    await asyncio.wait_for(async_write_event(Error(problem).event(), writer), 1)
        finally:
            self._connections -= 1
            writer.transport.abort()  # close() would wait on a client that never reads

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> str:
        """What the client did wrong, if anything."""
        service, session = self._service, self._new_session()
        if self._connections > service.most_connections:
            return f"there are already {service.most_connections} connections"
        bounded = cast(asyncio.StreamReader, _BoundedReader(reader))
        _probe_when_idle(writer.get_extra_info("socket"), service.idle_s)
        pacer = Pacer(cast(asyncio.Transport, writer.transport), session.spare_s)
        clock = asyncio.get_running_loop().time
        try:
            async with asyncio.timeout(service.idle_s) as idle:
                while event := await async_read_event(bounded):
                    for answer in session.answer(event):
                        await async_write_event(answer, writer)
                    pacer.took(len(event.payload or b""))
                    if idle.when() is not None:  # a muted satellite sends nothing for hours
                        idle.reschedule(None if session.listening else clock() + service.idle_s)
        except TimeoutError:
            return f"idle for {service.idle_s:g} s"
        except (_Refused, KwsError) as error:
            return str(error)
        except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
            pass
        else:
            if reader.at_eof():
                return ""
        return "that is not a valid Wyoming event"


async def _stop_accepting(server: asyncio.Server) -> None:
    """Closing under a connection that is half set up makes asyncio print a traceback."""
    with suppress(NotImplementedError):  # Windows accepts in another way
        for listener in server.sockets:
            asyncio.get_running_loop().remove_reader(listener.fileno())
    for _ in ("transport", "protocol", "handler"):  # each takes a turn of the loop to start
        await asyncio.sleep(0)
    server.close()


def _probe_when_idle(connection: socket.socket, idle_s: float) -> None:
    """TCP keepalive tells a muted client from one that has lost its power or its network."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    timing = {"TCP_KEEPIDLE": idle_s, "TCP_KEEPINTVL": idle_s / _PROBES, "TCP_KEEPCNT": _PROBES}
    for name, value in timing.items():
        if hasattr(socket, name):
            bounded = min(math.ceil(value), _LONGEST_KEEPALIVE_S)
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), bounded)
