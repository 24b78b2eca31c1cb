"""Serves a request that offers another protocol as the HTTP/1.1 request that it is.

`curl --http2` and Java's client offer `h2c` on plain HTTP. httptools then skips the body, and
uvicorn would pass the request on as if it had none.
"""

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class NoUpgradeProtocol(HttpToolsProtocol):
    """Parses such a request again, without its `Upgrade` header."""

    _plain_head: bytes | None = None

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        while data:
            try:
                self.parser.feed_data(data)
                return
            except httptools.HttpParserUpgrade as upgrade:
                data, self._plain_head = (self._plain_head or b"") + data[upgrade.args[0] :], None
                self.parser = httptools.HttpRequestParser(self)
            except httptools.HttpParserError:
                self.send_400_response("Invalid HTTP request received.")
                return

    def on_headers_complete(self) -> None:
        kept = [header for header in self.headers if header[0] != b"upgrade"]
        if len(kept) == len(self.headers) or not self.parser.should_upgrade():
            super().on_headers_complete()
            return
        version = self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
        self._plain_head = b"\r\n".join([*lines, *map(b": ".join, kept), b"", b""])

    def on_message_complete(self) -> None:
        if self._plain_head is None:
            super().on_message_complete()
