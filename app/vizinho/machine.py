"""How much memory this process may use."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def usable_memory(root: Path = Path("/")) -> int:
    """Return the machine's memory, or the least limit of the control groups that we are in."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for file in _limit_files(root):
        with suppress(OSError, ValueError):  # Absent, or "max".
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    """Yield where the limits of this process's group, and of each one above it, would be."""
    mount, memberships = root / "sys/fs/cgroup", root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else []:
        _, controllers, group = line.split(":", 2)
        if not controllers:
            top, name = mount, "memory.max"
        elif "memory" in controllers.split(","):
            top, name = mount / "memory", "memory.limit_in_bytes"
        else:
            continue
        # A container may be told the host's whole path, while only its own part is mounted.
        steps = PurePosixPath(group).parts[1:]
        start = next(at for at in range(len(steps) + 1) if _is_mounted(top, steps[at:]))
        for stop in range(start, len(steps) + 1):
            yield top.joinpath(*steps[start:stop], name)


def _is_mounted(top: Path, steps: tuple[str, ...]) -> bool:
    return not steps or top.joinpath(*steps).is_dir()
