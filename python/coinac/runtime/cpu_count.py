"""How many CPUs this process may keep busy."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

QUOTA_FILE_NAMES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])  # control groups of versions 2 and 1


def count_usable_cpus() -> int:
    cpu_count = os.process_cpu_count() or 1
    return min(cpu_count, read_cpu_quota() or cpu_count)


@cache
def read_cpu_quota(root: Path = Path("/")) -> int | None:
    """Return the CPUs' worth of time that Linux's control groups allow. A container sees all the host's CPUs."""
    quotas = []
    for directory in _iter_control_groups(root):
        for file_names in QUOTA_FILE_NAMES:
            with suppress(OSError, ValueError):  # the file is absent, or says "max"
                text = " ".join((directory / name).read_text() for name in file_names)
                quota, period = map(int, text.split())
                quotas.append(math.ceil(quota / period))
    return min((quota for quota in quotas if quota > 0), default=None)


def _iter_control_groups(root: Path) -> Iterator[Path]:
    """Yield the directories of this process's control groups, and of their ancestors."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(path.lstrip("/"))
                for ancestor in (group, *group.parents):
                    yield root / "sys/fs/cgroup" / controllers / ancestor
