"""Hashes the user's files while a step reads them, and sees whether they change meanwhile."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Self

from tasks.messages import Message
from tasks.runtime.node import too_late
from tasks.runtime.stamps import Stamp, stamp
from tasks.storage import Location


class SourceWatch:
    def __init__(self, listing: Callable[[], dict[str, Location]], known: Mapping[str, Stamp]) -> None:
        """`listing` gives the files by their names in the receipt, and `known` their stamps from the last run."""
        self._listing, self._known = listing, known
        self._pool, self._abandon = ThreadPoolExecutor(1), Event()

    def __enter__(self) -> Self:
        files = self._listing()
        stats = {file: file.stat() for file in files.values()}
        self._before = {file: stat and stat.signature for file, stat in stats.items()}
        time.sleep(max((stat.settles_in for stat in stats.values() if stat), default=0))
        self._stamps = {
            name: self._pool.submit(stamp, file, self._known.get(name), self._abandon) for name, file in files.items()
        }
        return self

    def __exit__(self, *_: object) -> None:
        self._abandon.set()
        self._pool.shutdown(cancel_futures=True)

    def refuse_change(self) -> None:
        now = {file: stat.signature for file in self._listing().values() if (stat := file.stat())}
        for file in {**self._before, **now}:
            if file not in now or now[file] != self._before.get(file):
                raise too_late(Message("{file} changed", file=file))

    def stamps(self) -> dict[str, Stamp | None]:
        self.refuse_change()
        stamps = {name: future.result() for name, future in self._stamps.items()}
        self.refuse_change()
        return stamps
