"""Requests that are sent a part at a time, and the files and memory that they take."""

import re
import resource
import socket
from contextlib import contextmanager
from pathlib import Path


def begin(server, request_line, length, first_bytes=b""):
    """Send a request's head, and return its connection once the server asks for the body."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    head = f"Host: localhost\r\nContent-Length: {length}\r\nExpect: 100-continue\r\n\r\n"
    connection.sendall(f"{request_line} HTTP/1.1\r\n{head}".encode())
    assert status(connection) == 100
    connection.sendall(first_bytes)
    return connection


def status(connection):
    return int(connection.recv(65536).split()[1])


def scratch_files(server):
    return list(server.data_dir.glob("tmp/*/*/*"))


def memory(server, field):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024


def cap_memory(server, nbytes):
    """Spare the machine if a guard fails. The cap counts stacks and reserved pages too."""
    hard_cap = memory(server, "VmData") + nbytes
    resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (hard_cap, hard_cap))
    server.idle = memory(server, "VmRSS")


@contextmanager
def taking_at_most(server, nbytes):
    """Check by how much the server's resident memory rises meanwhile."""
    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # Resets the peak.
    before = memory(server, "VmRSS")
    yield
    assert memory(server, "VmHWM") - before < nbytes
