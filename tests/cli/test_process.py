"""What only a real process shows: imports, exit codes, pipes and a terminal."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

COMMAND = [sys.executable, "-m", "vizinho"]


def on_a_terminal(*words):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(words, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_help_loads_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "vizinho", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "argparse" in loaded
    assert not loaded & {"httpx", "pydantic", "rich", "numpy"}


def test_pipes_and_exit_codes(vizinho):
    def run(*words, **more):
        return subprocess.run([*COMMAND, *words], capture_output=True, text=True, **more)

    assert run("upload", "data", "-", "-t", "y", input="x,y\n1,a\n2,b\n").returncode == 0
    refused = run("show", "nothing", "--json")
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)
    assert run("show", "data", "--jsn").returncode == 2


def test_a_reader_that_leaves_is_no_error_to_tell(houses):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "export", "houses"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_terminal_gets_a_files_cells_as_text(vizinho, api):
    api.upload([{"x": 1, "y": "\x1b]0;title\x07"}], target="y")
    assert r"\x1b]0;title\x07" in on_a_terminal(*COMMAND, "export", "data")


def test_long_work_shows_a_bar_on_a_terminal_only():
    code = """if True:
        import time, vizinho.cli.progress
        with vizinho.cli.progress.ProgressBar("Uploading") as bar:
            bar.sending(1_000_000, 4_000_000)
            time.sleep(1)
    """
    shown = on_a_terminal(sys.executable, "-c", code)
    assert "Sending 4.0 MB" in shown
    assert "25%" in shown
    assert shown.endswith(" \r")
    assert subprocess.check_output([sys.executable, "-c", code], stderr=subprocess.STDOUT) == b""


AS_ON_WINDOWS = """
import asyncio, os, signal, ssl, subprocess, sys, urllib.request, zoneinfo
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "termios", "resource", "pwd", "uvloop"]))
del signal.SIGPIPE, os.sysconf, os.pwrite
from vizinho.cli import main
main()
"""


def test_on_windows_only_the_client_commands_run(vizinho, houses):
    def run(*words):
        command = [sys.executable, "-c", AS_ON_WINDOWS, *words]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    refused = run("serve")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert "Linux and macOS" in refused.stderr
    shown = run("show", "houses")
    assert "price" in shown.stdout, shown.stderr
