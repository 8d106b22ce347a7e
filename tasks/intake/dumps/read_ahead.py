"""Unpacks on other threads, ahead of the reader, but no further than it will read."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

USUAL_STEP_BYTES = 900_000
"""What a block of bzip2 gives."""
FEWEST_STEPS_AHEAD = 8


@dataclass
class ReadAhead:
    threads: int
    end: float = float("inf")
    """Where the reader will stop, as far as is known. A small site's comments are a small part of its archive."""

    def results(self, steps: Iterable[Callable[[], bytes]], in_turn: bool = False) -> Generator[bytes, None, None]:
        """In order. `in_turn` is for steps that each need the one before."""
        pending: deque[Future[bytes]] = deque()
        most, done = max(2 * self.threads, FEWEST_STEPS_AHEAD), 0
        with ThreadPoolExecutor(1 if in_turn else self.threads) as pool:
            for step in steps:
                pending.append(pool.submit(step))
                while pending and (len(pending) > most or done + len(pending) * USUAL_STEP_BYTES >= self.end):
                    done += len(chunk := pending.popleft().result())
                    yield chunk
            while pending:
                yield pending.popleft().result()
