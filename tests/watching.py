"""Ways to see what a running server is doing."""

import json
import socket
import time
from contextlib import closing

from prometheus_client.parser import text_string_to_metric_families

from vizinho.storage import Store


def eventually(check, seconds=90):
    """Return the first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def store_of(server):
    """Open a server's SQLite database beside it."""
    return closing(Store(f"sqlite:///{server.data_dir}/vizinho.db"))


def logged(server, request_id):
    def found():
        lines = server.log.read_text().split("\n")[:-1]
        return [line for line in lines if f'"request_id":"{request_id}"' in line]

    return json.loads(eventually(found)[0])


def via(server, request_id):
    """Return the way that a prediction took, as the access log names it."""
    return logged(server, request_id)["via"]


class Scraped:
    def __init__(self, api):
        response = api.get("/metrics")
        assert response.status_code == 200, response.text
        families = text_string_to_metric_families(response.text)
        self.samples = [sample for family in families for sample in family.samples]

    def values(self, name, **labels):
        return [
            sample.value
            for sample in self.samples
            if sample.name == f"vizinho_{name}" and labels.items() <= sample.labels.items()
        ]

    def total(self, name, **labels):
        return sum(self.values(name, **labels))
