"""HTTP clients that take no proxy from the environment and follow no redirect."""

import functools
import ssl
from typing import Any

import httpx


@functools.cache
def _trusted_roots() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def async_client(**options: Any) -> httpx.AsyncClient:
    return httpx.AsyncClient(trust_env=False, verify=_trusted_roots(), **options)


def client(**options: Any) -> httpx.Client:
    return httpx.Client(trust_env=False, verify=_trusted_roots(), **options)


def pinned(url: httpx.URL, address: str, headers: dict[str, str]) -> dict[str, Any]:
    """The arguments of a request that connects to a checked address, and names its host only to the server."""
    name = {"sni_hostname": url.raw_host.decode()}
    return {"url": url.copy_with(host=address), "headers": headers | {"Host": url.netloc.decode()}, "extensions": name}
