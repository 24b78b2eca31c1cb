"""The shipped nginx configuration, run in front of local servers."""

import shutil
import subprocess
from contextlib import contextmanager

from bench.servers import free_port
from tests.conftest import ROOT, need

SITE = ROOT / "config" / "nginx.conf"


@contextmanager
def balancer(folder, replicas):
    """Give the balancer's URL."""
    nginx = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    need(nginx, "nginx")
    address = f"127.0.0.1:{free_port()}"
    site = SITE.read_text().replace("listen 8080", f"listen {address}")
    for number, replica in enumerate(replicas, 1):
        site = site.replace(f"replica-{number}:8000", f"127.0.0.1:{replica.port}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    main = "daemon off; master_process off; pid pid; error_log errors info; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log accesses; {scratch}\n{site} }}")
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", "errors"]) as process:
        try:
            yield f"http://{address}"
        finally:
            process.terminate()
