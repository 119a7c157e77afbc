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
from wyoming.event import async_write_event

from kws.errors import KwsError
from kws.server.framing import LARGEST_PART_BYTES, EventParser
from kws.server.session import Session

log = logging.getLogger(__name__)

_SHORTEST_REST_S, _LONGEST_REST_S = 0.015, 0.1
_BACKLOG_BYTES = 1 << 15  # most of a second of audio at once: the client is ahead of the clock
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
        _probe_when_idle(writer.get_extra_info("socket"), service.idle_s)
        parser, clock = EventParser(), asyncio.get_running_loop().time
        try:
            async with asyncio.timeout(service.idle_s) as idle:
                while received := await reader.read(LARGEST_PART_BYTES):
                    for event in parser.feed(received):
                        for answer in session.answer(event):
                            await async_write_event(answer, writer)
                        if idle.when() is not None:  # a muted satellite sends nothing for hours
                            idle.reschedule(None if session.listening else clock() + service.idle_s)
                    if len(received) < _BACKLOG_BYTES:
                        await _rest(cast(asyncio.Transport, writer.transport), session.spare_s())
        except TimeoutError:
            return f"idle for {service.idle_s:g} s"
        except KwsError as error:
            return str(error)
        except AttributeError, KeyError, RecursionError, TypeError, ValueError:
            return "that is not a valid Wyoming event"
        return ""


async def _rest(transport: asyncio.Transport, spare_s: float) -> None:
    """Let audio gather while no word can come, since waking costs more than a chunk does."""
    rest_s = min(spare_s, _LONGEST_REST_S)
    if rest_s >= _SHORTEST_REST_S and transport.is_reading():  # else asyncio's buffer is full
        transport.pause_reading()
        await asyncio.sleep(rest_s)
        transport.resume_reading()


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
