"""What a file holds, as a digest, and how to know that again without reading it."""

import threading
import time
from dataclasses import dataclass, field

import xxhash

from tasks.storage import Location
from tasks.storage.web import downloads

CHUNK = 1 << 20

_digests: dict[tuple[str, str], str] = {}
"""By URL and signature. Within one run, even a signature that is not reliable is taken at its word."""
_read: set[str] = set()


@dataclass(frozen=True)
class Stamp:
    digest: str
    signature: str = field(default="", compare=False)


def new_digest() -> xxhash.xxh3_128:
    return xxhash.xxh3_128()


def digest_of(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def stamp(location: Location, known: Stamp | None = None, abandon: threading.Event | None = None) -> Stamp | None:
    """None for a missing file. The file is read only if its signature differs from that of `known`."""
    stat = location.stat()
    if stat is None:
        return None
    if stat.is_folder:
        return Stamp("folder")
    key = (location.url, stat.signature)
    if known and stat.reliable and known.signature == stat.signature:
        _digests[key] = known.digest
        return known
    if (found := _digests.get(key)) is None:
        time.sleep(stat.settles_in)
        _read.add(location.url)
        digest = new_digest()
        with location.open() as file:
            while chunk := file.read(CHUNK):
                if abandon and abandon.is_set():
                    return None
                digest.update(chunk)
        found = _digests[key] = digest.hexdigest()
    return Stamp(found, stat.signature)


def stamp_written(location: Location, digest: str) -> Stamp:
    """For a file that was hashed as it was written."""
    signature = stat.signature if (stat := location.stat()) else ""
    _digests[location.url, signature] = digest
    return Stamp(digest, signature)


def any_were_read() -> bool:
    """If none was, every signature in the receipts is current."""
    return bool(_read)


def forget() -> None:
    """Between runs, and before a look at the graph outside any."""
    _digests.clear()
    _read.clear()
    downloads.known.clear()
