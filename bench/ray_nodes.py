"""A real Ray cluster of two nodes on loopback, for the benchmarks and the tests."""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress

import psutil

# For the nodes and for whatever connects to them.
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # With this off Ray takes 127.0.0.1 as its address, and does not look for a route outwards.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


class RayNodes:
    """Runs this module as a process, so that the caller need not import Ray."""

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="ray-", ignore_cleanup_errors=True)
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__],
            env=os.environ | ENVIRONMENT | {"RAY_TMPDIR": self._folder.name},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.address = self._process.stdout.readline().strip()
        if not self.address:
            self.__exit__()
            raise RuntimeError("Ray did not start.")
        return self

    def __exit__(self, *_: object) -> None:
        for process in [*self._descendants(), self._process]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
        self._process.communicate()
        self._folder.cleanup()

    def shards(self) -> list[psutil.Process]:
        """Return the actors' processes. The parent of each is its node."""
        found = []
        for process in self._descendants():
            with suppress(psutil.NoSuchProcess):
                if "".join(process.cmdline()).startswith("ray::ShardActor"):
                    found.append(process)
        return found

    def _descendants(self) -> list[psutil.Process]:
        return psutil.Process(self._process.pid).children(recursive=True)


def _run_nodes() -> None:
    from unittest.mock import patch

    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "include_log_monitor": False}
    # Ray's API server asks the clouds' metadata addresses who it is, even with the dashboard and
    # usage reporting off. Actors do not need it, and no option leaves it out.
    with patch.object(Node, "start_api_server"):
        cluster.add_node(**node, include_dashboard=False, no_monitor=True)
    cluster.add_node(**node)
    print(cluster.address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _run_nodes()
