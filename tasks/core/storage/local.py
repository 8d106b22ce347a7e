"""Files on this machine."""

import io
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Self

from tasks.core.errors import BadInput, FolderBusy
from tasks.core.storage.location import Location, Stat

KERNEL_TICK_SECONDS = 0.02
FAT_TICK_SECONDS = 2.0
SYNC_BYTES = 8 << 20
CACHED_BYTES = 256 << 20
"""Beyond this, what is synced leaves the system's cache. Reusing those pages took a third of the time of new ones.
Step files mostly fit, and so are not read back from a disk that is busy with the result."""
WRITE_BYTES = 1 << 20
"""Linux caches a larger write in larger pages, which took twice the time."""
PLAIN_NAMES = re.compile(r"\.?\w[\w.-]*(/\w[\w.-]*)*")
"""A relative path that needs no tidying."""


class LocalLocation(Location):
    def __init__(self, path: str | Path) -> None:
        # Text, since a look at a large graph makes thousands of these, and a Path takes ten times as long.
        self._text = str(Path(os.path.expanduser(path)).absolute())  # Path's own raises on `~$book.xlsx`.
        self._here = Path.cwd()  # Kept, so that a message from a Spark executor names the file as the driver would.

    @property
    def path(self) -> Path:
        return Path(self._text)

    def __str__(self) -> str:
        return str(self.path.relative_to(self._here) if self.path.is_relative_to(self._here) else self.path)

    @property
    def url(self) -> str:
        return self._text

    @property
    def name(self) -> str:
        return os.path.basename(os.path.normpath(self._text))

    @property
    def parent(self) -> Self:
        return self._at(os.path.dirname(self._text))

    def __truediv__(self, relative: str) -> Self:
        if PLAIN_NAMES.fullmatch(relative):
            return self._at(os.path.join(self._text, relative.replace("/", os.sep)))
        return self._at(str(self.path / relative))

    def _at(self, text: str) -> Self:
        other = object.__new__(type(self))
        other._text, other._here = text, self._here
        return other

    def stat(self) -> Stat | None:
        try:
            found = os.stat(self._text)
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISFIFO(found.st_mode) or stat.S_ISCHR(found.st_mode):
            raise BadInput(
                "{file} is a pipe or a device, which cannot be read twice. Save it as a file first.", file=self
            )
        tick = KERNEL_TICK_SECONDS if found.st_ctime_ns % 10**9 else FAT_TICK_SECONDS
        return Stat(
            size=found.st_size,
            is_folder=stat.S_ISDIR(found.st_mode),
            signature=f"{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}:{found.st_ino}",
            reliable=os.name != "nt",  # There, ctime is the time of creation.
            settles_in=min(max(found.st_ctime + tick - time.time(), 0), tick),
        )

    def children(self) -> list[Self]:
        return [self / name for name in sorted(os.listdir(self._text))] if os.path.isdir(self._text) else []

    def open(self) -> BinaryIO:
        return open(self._text, "rb")

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        os.makedirs(os.path.dirname(self._text), exist_ok=True)
        syncer = ThreadPoolExecutor(1)
        with io.BufferedWriter(synced := _SyncedFile(self.path, syncer)) as file, syncer:
            yield file
            file.flush()
            synced.sync()

    def move_onto(self, destination: Self) -> None:
        destination.path.parent.mkdir(parents=True, exist_ok=True)
        if destination.path.is_file():
            with suppress(OSError):  # Not every file system has modes.
                shutil.copymode(destination.path, self.path)  # Marks that were made private stay so.
        self.path.replace(destination.path)

    def remove(self) -> None:
        with suppress(FileNotFoundError):
            self.path.rmdir() if self.path.is_dir() else self.path.unlink()

    @contextmanager
    def lock(self) -> Iterator[None]:
        import filelock

        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path).acquire(blocking=False)
        except filelock.Timeout:
            raise FolderBusy("another run holds {lock}", lock=self) from None
        with held:
            yield

    def is_same_file(self, other: Location) -> bool:
        return isinstance(other, LocalLocation) and self.exists() and other.exists() and self.path.samefile(other.path)


class _SyncedFile(io.FileIO):
    """Syncs a big file while the rest of it is computed, so that the last sync has little to wait for."""

    def __init__(self, path: Path, syncer: ThreadPoolExecutor) -> None:
        super().__init__(path, "w")
        self._syncer, self._unsynced = syncer, 0
        self._syncing: Future[None] | None = None

    def write(self, content: Any) -> int:
        written = super().write(memoryview(content)[:WRITE_BYTES])
        self._unsynced += written
        if self._unsynced >= SYNC_BYTES and (not self._syncing or self._syncing.done()):
            self._await_sync()
            self._syncing, self._unsynced = self._syncer.submit(self._sync_and_release), 0
        return written

    def sync(self) -> None:
        self._await_sync()
        os.fsync(self.fileno())

    def _sync_and_release(self) -> None:
        os.fsync(self.fileno())
        if sys.platform == "linux":
            os.posix_fadvise(self.fileno(), CACHED_BYTES, 0, os.POSIX_FADV_DONTNEED)

    def _await_sync(self) -> None:
        if self._syncing:
            self._syncing.result()  # The system reports a lost write only once.
