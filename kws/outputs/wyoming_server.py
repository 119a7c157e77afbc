"""A Wyoming service over TCP, with the limits that the protocol itself lacks."""

import asyncio
import ipaddress
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import cast

from wyoming.error import Error
from wyoming.event import async_read_event, async_write_event

from kws.errors import KwsError
from kws.outputs.wyoming_session import Session

log = logging.getLogger(__name__)

LARGEST_PART_BYTES = 1 << 20  # of an event's data, and of its payload
_SERVICE_TYPE = "_wyoming._tcp.local."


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

    async def run(self, stop: asyncio.Event) -> None:
        service = self._service
        try:
            server = await asyncio.start_server(self._connected, service.host, service.port)
        except (OSError, OverflowError) as error:
            raise KwsError(
                f"cannot serve on {service.host} port {service.port} ({error}): "
                "choose another --host or --port"
            ) from error
        async with AsyncExitStack() as stack:
            stack.callback(server.close)
            address, port = server.sockets[0].getsockname()[:2]
            if service.announced_name:
                await stack.enter_async_context(_announced(service.announced_name, address, port))
            log.info("serving on tcp://%s:%d", address, port)
            if not ipaddress.ip_address(address).is_loopback:
                log.warning("Wyoming has no passwords: anyone who can reach this port can use it")
            await stop.wait()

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
        clock = asyncio.get_running_loop().time
        try:
            async with asyncio.timeout(service.idle_s) as idle:
                renewed = clock()
                while event := await async_read_event(bounded):
                    if clock() > renewed + service.idle_s / 10:  # a timer per chunk is costly
                        renewed = clock()
                        idle.reschedule(renewed + service.idle_s)
                    for answer in session.answer(event):
                        await async_write_event(answer, writer)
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


@asynccontextmanager
async def _announced(name: str, address: str, port: int) -> AsyncIterator[None]:
    """Only on the interfaces that we serve on."""
    import ifaddr
    from zeroconf import Error as ZeroconfError
    from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

    addresses = [address]
    if ipaddress.ip_address(address).is_unspecified:
        found = (ip.ip for adapter in ifaddr.get_adapters() for ip in adapter.ips)
        addresses = [ip for ip in found if isinstance(ip, str) and not ip.startswith("127.")]
    async with AsyncZeroconf(interfaces=addresses) as zeroconf:
        try:
            info = AsyncServiceInfo(
                _SERVICE_TYPE, f"{name}.{_SERVICE_TYPE}", port, parsed_addresses=addresses
            )
            await zeroconf.async_register_service(info, allow_name_change=True)
        except ZeroconfError as error:
            raise KwsError(f"cannot announce {name!r} ({error}): choose another --name") from error
        yield
