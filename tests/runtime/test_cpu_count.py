"""The default thread count."""

import os
import subprocess
import sys

import pytest

from coinac.runtime import cpu_count
from coinac.runtime.thread_pool import ThreadPool


@pytest.mark.parametrize(
    ("cgroups", "quota_files", "quota"),
    [
        ("0::/", {"cpu.max": "200000 100000\n"}, 2),
        ("0::/", {"cpu.max": "max 100000\n"}, None),
        ("0::/pod/job", {"pod/cpu.max": "150000 100000", "pod/job/cpu.max": "800000 100000"}, 2),
        (
            "3:memory:/a\n2:cpu,cpuacct:/docker/a",
            {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"},
            2,
        ),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ("", {}, None),
    ],
)
def test_thread_count_honours_cgroup_quota(cgroups, quota_files, quota, tmp_path, monkeypatch):
    contents = {f"sys/fs/cgroup/{name}": text for name, text in quota_files.items()}
    contents["proc/self/cgroup"] = cgroups
    for name, text in contents.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    read_quota = cpu_count.read_cpu_quota
    monkeypatch.setattr(cpu_count, "read_cpu_quota", lambda: read_quota(tmp_path))
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    assert ThreadPool().thread_count == (quota or 64)


def test_thread_count_honours_python_cpu_count():
    command = [
        sys.executable,
        "-c",
        "from coinac.runtime.thread_pool import ThreadPool; print(ThreadPool().thread_count)",
    ]
    assert int(subprocess.check_output(command, env={**os.environ, "PYTHON_CPU_COUNT": "1"})) == 1
