"""Announces a Wyoming service at the one address that Home Assistant should try."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address

import ifaddr
from zeroconf import Error as ZeroconfError
from zeroconf.asyncio import AsyncServiceInfo, AsyncZeroconf

from kws.errors import KwsError

_SERVICE_TYPE = "_wyoming._tcp.local."
_MDNS_GROUP = ("224.0.0.251", 5353)


@asynccontextmanager
async def announced(name: str, address: str, port: int) -> AsyncIterator[None]:
    """`address` is the one that the service is bound to."""
    if ip_address(address).is_loopback:
        raise KwsError(
            f"Home Assistant cannot discover {address}: use --host 0.0.0.0 with --zeroconf"
        )
    if ip_address(address).is_unspecified:
        address = _lan_address()
    async with AsyncZeroconf(interfaces=[address]) as zeroconf:
        try:
            info = AsyncServiceInfo(
                _SERVICE_TYPE, f"{name}.{_SERVICE_TYPE}", port, parsed_addresses=[address]
            )
            await zeroconf.async_register_service(info, allow_name_change=True)
        except ZeroconfError as error:
            raise KwsError(f"cannot announce {name!r} ({error}): choose another --name") from error
        yield


def _lan_address() -> str:
    """That of the default route, or else the first: hardware is listed before Docker's bridges."""
    addresses = [
        ip.ip
        for adapter in ifaddr.get_adapters()
        for ip in adapter.ips
        # A VPN's tunnel has a network of one address.
        if isinstance(ip.ip, str) and not ip_address(ip.ip).is_loopback and ip.network_prefix < 32
    ]
    if not addresses:
        raise KwsError("--zeroconf finds no IPv4 network: connect one, or give --host an address")
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(_MDNS_GROUP)  # looks up the route, and sends nothing
        routed = probe.getsockname()[0]
        addresses.sort(key=lambda address: address != routed)
    return addresses[0]
