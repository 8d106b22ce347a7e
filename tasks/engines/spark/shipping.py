"""Makes an executor run the code and see the files that the driver does, or fail."""

import io
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tasks.errors import StorageError
from tasks.storage.hdfs.settings import Settings
from tasks.storage.local import LocalLocation

PACKAGE = Path(__file__).parents[2]

Stamp = tuple[int, int] | None


def ship(context: Any, scratch: Path) -> None:
    """Executors unpack the archive onto their Python path, data files included."""
    archive = scratch / "tallyflow.zip"
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as package:
        for file in PACKAGE.rglob("*"):
            if "__pycache__" not in file.parts:
                package.write(file, file.relative_to(PACKAGE))
    context.addArchive(f"{archive.as_uri()}#{PACKAGE.name}")
    for file in Settings.from_environment().files():
        context.addFile(file.as_uri())


@dataclass(frozen=True)
class DriverView:
    hadoop_user: str
    local_files: dict[str, Stamp]

    @classmethod
    def of(cls, *cargo: object) -> Self:
        return cls(Settings.from_environment().user, {path: _stamp(path) for path in _local_paths(cargo)})

    def adopt(self) -> None:
        """Runs on an executor. Another machine may hold an older copy under the same path, which must not be read."""
        from pyspark import SparkFiles

        os.environ.update(HADOOP_USER_NAME=self.hadoop_user, HADOOP_CONF_DIR=SparkFiles.getRootDirectory())
        for path, stamp in self.local_files.items():
            if _stamp(path) != stamp:
                raise StorageError(
                    "{file} changed during the run, or a Spark executor does not see the same file. "
                    "On a cluster, keep --source and --output-dir on HDFS, S3 or on a shared mount.",
                    file=path,
                )


def _local_paths(cargo: object) -> set[str]:
    """Pickling visits every object that an executor will be sent, and shows each to `persistent_id`."""
    from pyspark.cloudpickle import CloudPickler

    paths: set[str] = set()
    pickler = CloudPickler(io.BytesIO())
    pickler.persistent_id = lambda item: paths.add(item.url) if isinstance(item, LocalLocation) else None
    pickler.dump(cargo)
    return paths


def _stamp(path: str) -> Stamp:
    try:
        found = Path(path).stat()
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns
