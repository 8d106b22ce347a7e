"""A standalone Spark master with S3 on one machine, the driver on a second, and a worker on each of two more."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from cluster.machines import machines
from cluster.mini_hdfs import HTTP, MiniHdfs
from cluster.seaweed import Seaweed
from product import PROJECT, wait_until

MASTER_PORT, STATUS_PORT = 7077, 8080


class Daemon:
    """A master or a worker, with process ids of its own. Killing it ends its executors too, as a power cut would."""

    def __init__(self, machine, folder, hidden, *arguments):
        self.machine, self.folder, self._hidden, self._arguments = machine, folder, hidden, arguments
        self._process = None
        folder.mkdir()

    def start(self):
        from pyspark.find_spark_home import _find_spark_home

        if self._process:
            return
        home = _find_spark_home()
        mounts = "".join(f"mount -t tmpfs none {shlex.quote(str(path))} && " for path in self._hidden)
        command = ["unshare", "--mount", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-c"]
        command += [f'{mounts}exec "$@"', "sh", f"{home}/bin/spark-class", *self._arguments]
        env = spark_variables(self.machine) | {"SPARK_HOME": home, "SPARK_DAEMON_MEMORY": "256m"}
        env |= dict.fromkeys(["HOME", "TMPDIR", "SPARK_LOCAL_DIRS", "SPARK_WORKER_DIR"], str(self.folder))
        env |= {"PATH": os.defpath, "JAVA_HOME": os.environ.get("JAVA_HOME", ""), "AWS_EC2_METADATA_DISABLED": "true"}
        with self.machine.entered(), (self.folder / "daemon.log").open("ab") as log:
            self._process = subprocess.Popen(command, cwd=self.folder, env=env, stdout=log, stderr=log)

    def kill(self):
        if process := self._process:
            process.kill()
            process.wait()
            self._process = None

    def holds(self, lock):
        """Whether this lock in S3 was taken by one of its executors."""
        return json.loads(lock)["machine"].endswith(
            str(Path(f"/proc/{self._process.pid}/ns/pid_for_children").readlink())
        )


def spark_variables(machine):
    return {
        "SPARK_LOCAL_IP": machine.address,
        "SPARK_LOCAL_HOSTNAME": machine.address,
        "PYSPARK_PYTHON": sys.executable,
        "JDK_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1",
    }


class Standalone:
    def __init__(self, folder, hub, driver, *others):
        self.hub, self.driver, self.drivers_files = hub, driver, folder / "driver"
        self.url, self._status = f"spark://{hub.address}:{MASTER_PORT}", f"http://{hub.address}:{STATUS_PORT}/json/"
        for made in (self.drivers_files, folder / "s3"):
            made.mkdir()
        self.s3 = Seaweed(folder / "s3", hub.address)
        hidden = [self.drivers_files, folder / "s3", PROJECT / "tasks", PROJECT / "data"]
        master = ["org.apache.spark.deploy.master.Master", "--host", hub.address]
        worker = ["org.apache.spark.deploy.worker.Worker", "--cores", "1", "--memory", "1g", self.url]
        self.master = Daemon(hub, folder / "master", hidden, *master)
        self.workers = [Daemon(machine, folder / machine.address, hidden, *worker) for machine in others]

    def start_all(self):
        for daemon in (self.master, *self.workers):
            daemon.start()
        wait_until(lambda: self._workers_alive() == len(self.workers), seconds=300)

    def _workers_alive(self):
        time.sleep(0.2)  # This is polled, and must leave Spark the cores.
        with suppress(OSError), HTTP.open(self._status) as page:
            return json.load(page)["aliveworkers"]
        return 0

    def hdfs(self, folder):
        """One on the master's machine that the others can reach. The NameNode knows its DataNode as 127.0.0.1."""
        settings = [f"dfs.namenode.{port}-bind-host=0.0.0.0" for port in ("rpc", "http")]
        settings += [f"dfs.datanode.{port}address=0.0.0.0:0" for port in ("", "http.", "ipc.")]
        return MiniHdfs(folder, *settings, f"dfs.datanode.hostname={self.hub.address}", "dfs.blocksize=128m")

    def logs(self):
        """What the master, the workers and their executors have written."""
        folders = (daemon.folder for daemon in (self.master, *self.workers))
        files = [file for folder in folders for name in ("*.log", "std*") for file in folder.rglob(name)]
        return "".join(file.read_text(errors="replace") for file in files if file.is_file())


@contextmanager
def standalone(folder):
    """The calling thread is on the master's machine meanwhile."""
    with machines(4) as made, made[0].entered(), ExitStack() as cleanup:
        cluster = Standalone(folder, *made)
        for daemon in (cluster.master, *cluster.workers):
            cleanup.callback(daemon.kill)
            daemon.start()
        cleanup.enter_context(cluster.s3)
        yield cluster
