"""Firefox through Marionette, its own remote control. Playwright drives only a patched build."""

import json
import socket
import subprocess
from contextlib import contextmanager

from tests.watching import eventually

# Port 0 picks a free one. With no DNS, Firefox cannot call home.
PREFERENCES = 'user_pref("marionette.port", 0);\nuser_pref("network.dns.disabled", true);\n'
SECONDS = 60


class Firefox:
    """Each message is JSON, after its length and a colon."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.call("NewSession", timeouts={"implicit": SECONDS * 1000})

    def _receive(self):
        length = b""
        while (byte := self._stream.read(1)).isdigit():
            length += byte
        return json.loads(self._stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters])
        self._stream.write(f"{len(message)}:{message}".encode())
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error["message"]
        return result.get("value")

    def find(self, xpath):
        """Wait for an element, and return its id."""
        [element] = self.call("FindElement", using="xpath", value=xpath).values()
        return element


@contextmanager
def running(path, profile):
    (profile / "user.js").write_text(PREFERENCES)
    port = profile / "MarionetteActivePort"
    with subprocess.Popen([path, "--headless", "--marionette", "--profile", profile]) as process:
        try:
            written = eventually(lambda: port.exists() and port.read_text(), SECONDS)
            address = "127.0.0.1", int(written)
            with socket.create_connection(address) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
