"""A real PgBouncer in transaction mode, on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from bench.postgres import PASSWORD
from bench.servers import free_port
from tests.conftest import need
from tests.watching import eventually, is_listening


@contextmanager
def pooler(postgres, url):
    """Give the URL that reaches the database at `url` through it."""
    program = shutil.which("pgbouncer") or shutil.which("/usr/sbin/pgbouncer")
    need(program, "PgBouncer")
    port, name = free_port(), url.rpartition("/")[2]
    settings = f"""
[databases]
{name} = host=127.0.0.1 port={postgres.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = plain
auth_file = users
pool_mode = transaction
server_round_robin = 1
server_login_retry = 1
"""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text(f'"vizinho" "{PASSWORD}"\n')
        Path(folder, "settings").write_text(settings)
        # It refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([program, "-q", "settings"], cwd=folder, user=user) as process:
            try:
                eventually(lambda: is_listening(port))
                yield url.replace(f":{postgres.port}/", f":{port}/")
            finally:
                process.kill()
