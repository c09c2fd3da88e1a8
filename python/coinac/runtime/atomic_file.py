"""Atomic writes, and a lock that keeps a second writer out."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
lazy import fcntl
lazy import hashlib
lazy import shutil
lazy import tempfile

lazy import filelock

type PathLike = str | os.PathLike[str]

MAX_PLAIN_NAME_BYTES = 120  # which leaves room for a suffix within 143 bytes, the limit of eCryptfs; most allow 255
LOCKS_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


def check_writable(path: PathLike) -> None:
    """Raise `OSError` now, rather than after a long run, if `path` cannot be written."""
    target = Path(path) if Path(path).exists() else Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a directory")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: its directory does not exist")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise PermissionError(f"cannot write {path}: permission denied")


def is_replaceable(path: PathLike) -> bool:
    """Return False for a pipe or a device, and if the directory of `path` takes no new files."""
    return (Path(path).is_file() or not Path(path).exists()) and os.access(Path(path).resolve().parent, os.W_OK)


@contextmanager
def write_atomically(path: PathLike) -> Iterator[IO[bytes]]:
    """Yield a file whose contents replace those of `path` once the block has ended. Any `OSError` names `path`."""
    try:
        with (_write_and_rename if is_replaceable(path) else _write_and_copy)(Path(path)) as file:
            yield file
    except OSError as error:
        raise type(error)(error.errno, error.strerror or str(error), os.fspath(path)) from error


@contextmanager
def _write_and_rename(path: Path) -> Iterator[IO[bytes]]:
    target = path.resolve()
    temporary_path = target.with_name(f"{_build_sibling_prefix(target)}{os.getpid()}.tmp")
    try:
        with temporary_path.open("wb") as file:
            if target.exists():
                temporary_path.chmod(target.stat().st_mode & 0o777)
            yield file
            file.flush()
            _sync_to_disk(file.fileno())
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)
    with suppress(OSError):  # Windows, and some file systems, cannot sync a directory
        directory = os.open(target.parent, os.O_RDONLY)
        try:
            _sync_to_disk(directory)  # or a power cut could undo the rename
        finally:
            os.close(directory)


@contextmanager
def _write_and_copy(path: Path) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as temporary_file:
        yield temporary_file
        temporary_file.seek(0)
        with path.open("wb") as file:
            shutil.copyfileobj(temporary_file, file)


def _sync_to_disk(descriptor: int) -> None:
    if sys.platform == "darwin":  # where `fsync` leaves the data in the drive's cache
        with suppress(OSError):  # network file systems have only `fsync`
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _build_sibling_prefix(target: Path) -> str:
    """Return how the names of the lock file and temporary files of `target` begin. A long name is abbreviated."""
    encoded_name = os.fsencode(target.name)
    if len(encoded_name) <= MAX_PLAIN_NAME_BYTES:
        return f".{target.name}."
    return f".{target.name[:20]}-{hashlib.blake2b(encoded_name, digest_size=16).hexdigest()}."


@contextmanager
def lock_file(path: PathLike) -> Iterator[None]:
    """Be the only writer of `path`, or raise `BlockingIOError`.

    The operating system holds the lock, so it ends with the process, and a lock file left by a crash blocks nobody.
    """
    target = Path(path).resolve()
    prefix = _build_sibling_prefix(target)
    lock_path = target.with_name(f"{prefix}lock")
    lock = filelock.FileLock(lock_path, blocking=False, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise BlockingIOError from None
    except OSError as error:
        if error.errno not in LOCKS_UNSUPPORTED:
            raise
    try:
        for sibling in target.parent.iterdir():  # temporary files of writers that were killed
            if sibling.suffix == ".tmp" and sibling.stem.rstrip("0123456789") == prefix:
                sibling.unlink(missing_ok=True)
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file, and there `release` removes it
            lock_path.unlink()
        lock.release()
