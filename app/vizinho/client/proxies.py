"""Which proxy, if any, the environment names for a server."""

import ipaddress
from urllib.request import getproxies, proxy_bypass

import httpx

from vizinho.errors import InvalidInputError


def proxy_for(server: httpx.URL) -> httpx.Proxy | None:
    """httpx would proxy loopback too, and fail on a variable that does not concern this server."""
    proxies = getproxies()
    proxy = proxies.get(server.scheme) or proxies.get("all")
    if not proxy or _is_this_machine(server.host):
        return None
    # NO_PROXY may list a host with its port or without.
    if proxy_bypass(server.host) or proxy_bypass(server.netloc.decode()):
        return None
    try:
        return httpx.Proxy(proxy if "://" in proxy else f"http://{proxy}")
    except (ValueError, httpx.InvalidURL):
        raise InvalidInputError(
            f"{server.scheme.upper()}_PROXY or ALL_PROXY must be an http://, https:// or socks5:// "
            f"URL. Correct it, or add {server.host} to NO_PROXY."
        ) from None


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
