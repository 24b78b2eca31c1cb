"""Commands that see some folders as read-only, even when root runs them."""

import shutil
import subprocess

import pytest

UNSHARE = ["unshare", "--map-root-user", "--mount"]
MOUNT = 'mount --bind -o ro "$0" "$0" && exec "$@"'


def with_read_only(folders, command):
    """Return the command, wrapped to run with mounts of its own."""
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("this user may not make a mount namespace")
    mounts = [word for folder in folders for word in ("sh", "-c", MOUNT, str(folder))]
    return [*UNSHARE, *mounts, *command]
