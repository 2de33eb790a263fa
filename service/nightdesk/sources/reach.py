"""The one place that decides whether a request may leave, and to which address."""

import asyncio
import contextlib
import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple

import httpx

from nightdesk.errors import Refused, SearchUnavailable, Unreadable
from nightdesk.settings import ReachMode
from nightdesk.trail import Trail

Address = IPv4Address | IPv6Address
PUBLIC_PORTS = (80, 443, 8080, 8443)
_NAT64, _GLOBAL_UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")


class Destination(NamedTuple):
    addresses: list[str]
    is_listed: bool


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        inner = address.ipv4_mapped or address.sixtofour
        inner = IPv4Address(address.packed[-4:]) if address in _NAT64 else inner
        return is_public(inner) if inner else address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast


class Reach:
    def __init__(self, mode: ReachMode, listed: Sequence[str]) -> None:
        self.mode = mode
        self._names = set(listed)
        self._networks = []
        for entry in listed:
            with contextlib.suppress(ValueError):
                self._networks.append(ip_network(entry, strict=False))

    def permit_search(self, trail: Trail) -> None:
        if self.mode == "offline":
            raise SearchUnavailable("Web search is off, because NIGHTDESK_REACH is offline.")
        self._keep_private_text_in(trail)

    async def permit_fetch(self, url: httpx.URL, trail: Trail) -> Destination:
        """The addresses to connect to. The name is resolved only here, so it cannot change after the check."""
        self._keep_private_text_in(trail)
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise Refused("only plain http and https addresses are fetched")
        port = url.port or (443 if url.scheme == "https" else 80)
        is_named = not self._names.isdisjoint([url.host, f"{url.host}:{port}"])
        if self.mode == "offline" or (self.mode == "intranet" and not is_named and not self._networks):
            raise Refused(f"NIGHTDESK_REACH is {self.mode} and the host is not in NIGHTDESK_ALLOW_HOSTS")
        addresses = await _resolve(url.raw_host.decode(), port)
        is_listed = is_named or all(any(address in network for network in self._networks) for address in addresses)
        if not is_listed and not (self.mode == "web" and port in PUBLIC_PORTS and all(map(is_public, addresses))):
            raise Refused(f"the host is outside the {self.mode} reach; list it in NIGHTDESK_ALLOW_HOSTS to read it")
        return Destination([str(address) for address in addresses], is_listed)

    @staticmethod
    def _keep_private_text_in(trail: Trail) -> None:
        if trail.private:
            raise Refused("the run has read private documents, so it sends nothing out")


async def _resolve(host: str, port: int) -> list[Address]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError, UnicodeError, OverflowError:
        raise Unreadable("the host name does not resolve") from None
    return list(dict.fromkeys(ip_address(info[4][0]) for info in found))
