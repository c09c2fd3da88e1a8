"""Atomic writes, locks and periodic saves, including their platform-specific paths."""

import errno
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import filelock
import pytest

from coinac import (
    solve,
    write_csv,
)
from coinac.runtime import atomic_file
from tests.helpers import (
    assert_same_result,
    make_permutation_problem,
    raise_zero_division,
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")
PROBLEM = make_permutation_problem()


@pytest.mark.parametrize("stem", ["a" * 246, "a" * 251, "é" * 125], ids=["250 bytes", "255 bytes", "multibyte"])
def test_checkpoint_and_csv_accept_long_file_names(stem, tmp_path):
    checkpoint_path = tmp_path / f"{stem}.npz"
    table_path = tmp_path / f"{stem}.csv"
    solve(make_permutation_problem(), seed=1, max_generations=2, checkpoint=checkpoint_path)
    result = solve(make_permutation_problem(), max_generations=3, checkpoint=checkpoint_path)
    write_csv(table_path, make_permutation_problem(), result)
    assert result.seed == 1
    assert set(tmp_path.iterdir()) == {checkpoint_path, table_path}


def test_lock_distinguishes_long_names_with_common_prefix(tmp_path):
    first_path = tmp_path / ("a" * 249 + "1")
    second_path = tmp_path / ("a" * 249 + "2")
    with (
        atomic_file.lock_file(first_path),
        atomic_file.lock_file(second_path),
        pytest.raises(BlockingIOError),
        atomic_file.lock_file(first_path),
    ):
        pass


def test_lock_removes_files_left_by_crash(tmp_path):
    (tmp_path / ".run.lock").touch()
    (tmp_path / ".run.123.tmp").touch()
    with atomic_file.lock_file(tmp_path / "run"):
        pass
    assert not list(tmp_path.iterdir())


def test_checkpoint_works_on_file_system_without_locks(tmp_path, monkeypatch):
    def raise_no_locks(lock):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(filelock.FileLock, "acquire", raise_no_locks)
    solve(make_permutation_problem(), seed=1, max_generations=2, checkpoint=tmp_path / "run")
    assert list(tmp_path.iterdir()) == [tmp_path / "run"]


@pytest.mark.parametrize(("supported", "expected"), [(True, ["full"]), (False, ["full", "fsync"])])
def test_atomic_write_uses_full_sync_on_macos(supported, expected, tmp_path, monkeypatch):
    calls = []

    def control_file(descriptor, command):
        calls.append(command)
        if not supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setitem(vars(atomic_file), "fcntl", SimpleNamespace(fcntl=control_file, F_FULLFSYNC="full"))
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("fsync"))
    with atomic_file.write_atomically(tmp_path / "run"):
        pass
    assert calls == expected * 2  # Once for the file, and once for its directory.


def test_solve_continues_after_failed_periodic_saves(tmp_path, monkeypatch, clock, caplog):
    path = tmp_path / "run"
    errors = [PermissionError(errno.EACCES, "The file is in use")] * 2
    replace = os.replace
    file_existed = []

    def replace_unless_in_use(source, target):
        if errors:
            raise errors.pop()
        replace(source, target)

    def record_file_and_advance(search):
        file_existed.append(path.exists())
        clock.advance(60)

    monkeypatch.setattr(os, "replace", replace_unless_in_use)
    problem = make_permutation_problem()
    result = solve(problem, seed=1, max_generations=4, checkpoint=path, callback=record_file_and_advance)
    assert_same_result(result, solve(problem, seed=1, max_generations=4))
    assert file_existed == [False, False, True, True]
    assert [str(path) in message for message in caplog.messages] == [True]


@posix_only
def test_atomic_write_writes_directly_to_named_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    atomic_file.check_writable(pipe)
    with ThreadPoolExecutor(1) as executor:
        received = executor.submit(pipe.read_bytes)
        with atomic_file.write_atomically(pipe) as file:
            file.write(b"content")
    assert received.result() == b"content"
    assert pipe.is_fifo()
    with pytest.raises(PermissionError, match="plain file"):
        solve(PROBLEM, checkpoint=pipe)


def test_atomic_write_overwrites_file_in_read_only_directory(tmp_path, monkeypatch):
    path = tmp_path / "output"
    path.write_bytes(b"old")
    inode = path.stat().st_ino
    access = os.access
    monkeypatch.setattr(os, "access", lambda name, mode: name != tmp_path and access(name, mode))
    with pytest.raises(ZeroDivisionError), atomic_file.write_atomically(path):
        raise ZeroDivisionError
    assert path.read_bytes() == b"old"
    with atomic_file.write_atomically(path) as file:
        file.write(b"new")
    assert (path.read_bytes(), path.stat().st_ino) == (b"new", inode)
    with pytest.raises(PermissionError, match="writable directory"):
        solve(make_permutation_problem(12, raise_zero_division), checkpoint=path)


@posix_only
def test_atomic_write_syncs_directory_after_rename(tmp_path, monkeypatch):
    path = tmp_path / "run"
    sync_calls = []

    def record_sync(descriptor):
        sync_calls.append((os.fstat(descriptor).st_ino, path.exists()))

    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(os, "fsync", record_sync)
    with atomic_file.write_atomically(path):
        pass
    assert sync_calls == [(path.stat().st_ino, False), (tmp_path.stat().st_ino, True)]
