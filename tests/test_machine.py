"""The memory limit, read from made-up trees of control groups."""

import pytest

from vizinho.machine import usable_memory

V1, V2 = "memory.limit_in_bytes", "memory.max"
V1_UNLIMITED = 9223372036854771712


@pytest.mark.parametrize(
    ("memberships", "files"),
    [
        ("0::/", {V2: 1000}),
        ("0::/a.slice/b.service", {f"a.slice/{V2}": "max", f"a.slice/b.service/{V2}": 1000}),
        ("0::/a/b/c", {V2: 3000, f"a/{V2}": 1000, f"a/b/c/{V2}": 2000, f"other/{V2}": 5}),
        ("0::/a:b", {f"a:b/{V2}": 1000}),
        ("0::/../../elsewhere", {V2: 1000}),
        (
            "5:cpu:/other\n4:memory:/a/b\n0::/",
            {f"memory/a/{V1}": 1000, f"memory/a/b/{V1}": V1_UNLIMITED, f"memory/other/{V1}": 5},
        ),
        ("4:memory:/docker/id", {f"memory/{V1}": 1000}),
        ("4:memory:/docker/id/inner", {f"memory/{V1}": 2000, f"memory/inner/{V1}": 1000}),
    ],
)
def test_the_least_limit_along_the_path_counts(tmp_path, memberships, files):
    tree = {f"sys/fs/cgroup/{name}": limit for name, limit in files.items()}
    for name, text in (tree | {"proc/self/cgroup": memberships}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert usable_memory(tmp_path) == 1000


def test_without_control_groups_the_machine_is_the_limit(tmp_path):
    assert usable_memory(tmp_path) >= usable_memory() > 2**26
