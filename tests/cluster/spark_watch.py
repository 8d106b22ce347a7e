"""Sees what Spark did by its own event log, and which of its processes are alive."""

import json
import time
from contextlib import suppress
from pathlib import Path

MASTER = "local-cluster[2,1,1024]"
MAX_RESULT_BYTES = 32 << 20


class SparkWatch:
    def __init__(self, folder, more=None):
        self._events = folder / "events"
        self._events.mkdir()
        self.scratch = folder / "scratch"
        self.scratch.mkdir()
        settings = {
            "spark.ui.port": 0,
            "spark.local.dir": folder / "blocks",
            "spark.driver.maxResultSize": MAX_RESULT_BYTES,
            "spark.eventLog.enabled": "true",
            "spark.eventLog.dir": self._events.as_uri(),
            "spark.eventLog.compress": "false",
            "spark.eventLog.rolling.enabled": "false",
            **(more or {}),
        }
        (folder / "spark-defaults.conf").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        self.env = {"SPARK_CONF_DIR": str(folder), "TMPDIR": str(self.scratch)}

    def sessions(self):
        return len(list(self._events.glob("[!.]*")))

    def events(self, kind=""):
        (log,) = self._events.glob("[!.]*")
        return [json.loads(line) for line in log.read_text().splitlines() if f'"Event":"SparkListener{kind}' in line]

    def passes(self):
        """The name and the number of partitions of each set of blocks that Spark was given, in order."""
        found = {
            rdd["RDD ID"]: (job["Properties"]["spark.job.description"], rdd["Number of Partitions"])
            for job in self.events("JobStart")
            for stage in job["Stage Infos"]
            for rdd in stage["RDD Info"]
            if rdd["Name"] == "ParallelCollectionRDD"
        }
        return list(found.values())

    def processes(self):
        """The command line of each process that has inherited these settings."""
        mark, found = f"SPARK_CONF_DIR={self.env['SPARK_CONF_DIR']}\0".encode(), []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark in (process / "environ").read_bytes():
                    found.append((process / "cmdline").read_text())
        time.sleep(0.2)  # This is polled, and must leave Spark the cores.
        return found
