"""Requests that are sent a part at a time, and waiting for what they cause."""

import socket
import time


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


def wait_until(is_done):
    deadline = time.monotonic() + 20
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def scratch_files(server):
    return list(server.data_dir.glob("tmp/*/*/*"))
