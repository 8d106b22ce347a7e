"""Files on this machine."""

import io
import os
import shutil
import stat
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, Self

from tasks.errors import BadInput, FolderBusy
from tasks.storage.location import Location, Stat

KERNEL_TICK_SECONDS = 0.02
FAT_TICK_SECONDS = 2.0
SYNC_BYTES = 8 << 20
WRITE_BYTES = 1 << 20
"""Linux caches a larger write in larger pages, which took twice the time."""


class LocalLocation(Location):
    def __init__(self, path: str | Path) -> None:
        self.path = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 (Path's own raises on `~$book.xlsx`)
        self._here = Path.cwd()  # Kept, so that a message from a Spark executor names the file as the driver would.

    def __str__(self) -> str:
        return str(self.path.relative_to(self._here) if self.path.is_relative_to(self._here) else self.path)

    @property
    def url(self) -> str:
        return str(self.path)

    @property
    def name(self) -> str:
        return Path(os.path.normpath(self.path)).name

    @property
    def parent(self) -> Self:
        return type(self)(self.path.parent)

    def __truediv__(self, relative: str) -> Self:
        return type(self)(self.path / relative)

    def stat(self) -> Stat | None:
        try:
            found = self.path.stat()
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
        return [type(self)(path) for path in sorted(self.path.iterdir())] if self.path.is_dir() else []

    def open(self) -> BinaryIO:
        return self.path.open("rb")

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        syncer = ThreadPoolExecutor(1)
        with io.BufferedWriter(synced := _SyncedFile(self.path, syncer)) as file, syncer:
            yield file
            file.flush()
            synced.start_sync().result()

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
            self.start_sync()
        return written

    def start_sync(self) -> Future[None]:
        if self._syncing:
            self._syncing.result()  # The system reports a lost write only once.
        self._syncing, self._unsynced = self._syncer.submit(os.fsync, self.fileno()), 0
        return self._syncing
