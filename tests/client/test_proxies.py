"""Which calls go to the proxy that the environment names."""

import asyncio
import os
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import TCPServer

import httpx
import pytest

from vizinho import AsyncClient, Client, VizinhoError
from vizinho.client.proxies import proxy_for

REMOTE = "http://vizinho.invalid:8000"


class Proxy(BaseHTTPRequestHandler):
    """Takes HTTP and SOCKS 5, notes what is asked of it, and answers by itself."""

    def handle(self):
        if self.rfile.peek(1)[:1] == b"\5":
            self.rfile.read(3)
            self.wfile.write(b"\5\0")
            self.server.asked.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2].decode())
            self.wfile.write(b"\5\0\0\1" + bytes(6))
        super().handle()

    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"datasets": []}')


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def proxy():
    with TCPServer(("127.0.0.1", 0), Proxy) as running:
        running.asked, running.address = [], f"127.0.0.1:{running.server_address[1]}"
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize(
    ("name", "scheme"), [("HTTP_PROXY", "http"), ("all_proxy", "socks5"), ("ALL_PROXY", "socks")]
)
def test_loopback_is_reached_directly(server, proxy, monkeypatch, name, scheme):
    async def ask():
        async with AsyncClient(server.url) as client:
            return await client.datasets()

    monkeypatch.setenv(name, f"{scheme}://{proxy.address}")
    with Client(server.url) as client:
        assert client.datasets() == asyncio.run(ask())
    assert proxy.asked == []


def test_another_host_is_reached_by_the_proxy(server, proxy, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    Client(REMOTE).datasets()
    assert proxy.asked == ["vizinho.invalid", "/datasets"]
    monkeypatch.setenv("HTTP_PROXY", proxy.address)
    Client(REMOTE).datasets()
    Client(server.url, proxy=f"http://{proxy.address}").datasets()
    assert proxy.asked[2:] == [f"{REMOTE}/datasets", f"{server.url}/datasets"]


def test_which_hosts_have_no_proxy(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://proxy.invalid")
    monkeypatch.setenv("NO_PROXY", ".inner.invalid, port.invalid:81,fd00::1")
    local = ["LocalHost", "localhost.", "a.localhost", "127.8.0.1", "[::1]", "0.0.0.0"]
    for host in [*local, "[::ffff:127.0.0.1]", "a.inner.invalid", "port.invalid:81", "[fd00::1]"]:
        assert proxy_for(httpx.URL(f"https://{host}")) is None
    for host in ["localhost.invalid", "notlocalhost", "port.invalid:82"]:
        with pytest.raises(VizinhoError, match="ALL_PROXY must be"):
            proxy_for(httpx.URL(f"https://{host}"))
