"""Runs from and to S3 and HDFS on a standalone master, whose workers have neither the driver's files nor its keys."""

import gzip
import json
import os
import shutil
import sys
import time
from contextlib import suppress

import pytest
from cluster.inputs import DUMP_TASK, big_dump, digests
from cluster.mini_hdfs import HdfsFolder
from cluster.seaweed import BUCKET, KEYS
from cluster.spark_watch import SparkWatch
from cluster.standalone import spark_variables, standalone
from product import PROJECT, SAMPLES, Product, visible_files, wait_until

pytestmark = pytest.mark.cluster
COMMENTS = int(os.environ.get("TEST_COMMENTS", "500000"))
BY_HOST_NAME = """<configuration>
<property><name>dfs.client.use.datanode.hostname</name><value>true</value></property>
</configuration>"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with standalone(tmp_path_factory.mktemp("standalone")) as cluster:
        yield cluster


class Driver(Product):
    """Its keys are in a profile, which only its own machine has."""

    def __init__(self, cluster):
        self.cluster, self.path = cluster, cluster.s3.new_folder()
        super().__init__(cluster.drivers_files / self.path[1:])
        self.out = f"s3://{BUCKET}{self.path}/out"
        keys = "".join(f"{name.lower()}={KEYS[name]}\n" for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"))
        self.write(".aws/credentials", f"[ours]\n{keys}")
        self.env |= {"AWS_PROFILE": "ours", "AWS_ENDPOINT_URL": cluster.s3.env["AWS_ENDPOINT_URL"]}
        self.env |= spark_variables(cluster.driver)

    def start_on_spark(self, task, source):
        self.cluster.start_all()
        shutil.rmtree(folder := self.home / "spark", ignore_errors=True)
        folder.mkdir()
        self.watch = SparkWatch(folder, {"spark.scheduler.minRegisteredResourcesRatio": 1, "spark.cores.max": 2})
        self.env |= self.watch.env
        with self.cluster.driver.entered():
            return self.start_task(task, source, "--engine", "spark", "--spark-master", self.cluster.url)

    def results(self):
        return digests(self.cluster.s3.results(f"{self.path}/out"))


@pytest.fixture
def driver(cluster):
    return Driver(cluster)


def processor_seconds():
    """Of the commands that have ended, with their children."""
    return sum(os.times()[2:4])


@pytest.fixture(scope="module")
def dump(cluster):
    """A generated dump, which is in the bucket too, and the local engine's results from it."""
    local = Product(cluster.drivers_files / "local")
    file = local.home / "Comments.xml"
    local.run(sys.executable, "-m", "bench.generate", "comments", file, COMMENTS, cwd=PROJECT).ok()
    before = processor_seconds()
    local.task(DUMP_TASK, file).ok()
    print(f"The local engine took {processor_seconds() - before:.1f} CPU seconds.")
    cluster.s3.client.upload_file(str(file), BUCKET, file.name)
    return file, digests(visible_files(local.out))


def assert_a_light_run(driver, source, file):
    cluster, size = driver.cluster, file.stat().st_size
    traffic, seconds = cluster.driver.traffic(), processor_seconds()
    run = driver.finish(driver.start_on_spark(DUMP_TASK, source)).ok()
    received, sent = (now - then for now, then in zip(cluster.driver.traffic(), traffic, strict=True))
    seconds = processor_seconds() - seconds
    print(
        f"Of {size:,} bytes, the driver got {received / size:.1%} and sent {sent / size:.1%}, in {seconds:.1f} CPU s."
    )
    assert run.stderr == "" and received + sent <= 0.15 * size
    hosts = {event["Task Info"]["Host"] for event in driver.watch.events("TaskEnd")}
    assert hosts == {worker.machine.address for worker in cluster.workers}
    assert driver.task(DUMP_TASK, file).ok().steps_run == []  # It hashes this copy itself, to the same digest.
    return run


def test_the_driver_moves_a_small_share_on_s3_and_shows_no_key(cluster, driver, dump):
    file, expected = dump
    run = assert_a_light_run(driver, f"s3://{BUCKET}/{file.name}", file)
    assert driver.results() == expected
    shown = run.stdout + cluster.logs() + json.dumps(driver.watch.events())
    shown += b"".join(cluster.s3.files(f"{driver.path}/out/.state").values()).decode()
    assert "Executor" in cluster.logs() and KEYS["AWS_SECRET_ACCESS_KEY"] not in shown


def test_the_driver_moves_a_small_share_on_hdfs(cluster, driver, dump, tmp_path):
    file, expected = dump
    driver.env["HADOOP_CONF_DIR"] = str(driver.write("conf/hdfs-site.xml", BY_HOST_NAME).parent)
    with cluster.hdfs(tmp_path) as hdfs:
        remote = HdfsFolder(hdfs, "hdfs")
        source = remote.put(file.name, file.read_bytes())
        source, driver.out = (url.replace("127.0.0.1", cluster.hub.address) for url in (source, remote.out))
        assert_a_light_run(driver, source, file)
        assert digests(remote.results()) == expected


def test_a_worker_killed_in_the_parse_changes_no_result(cluster, driver, dump):
    (file, expected), worker = dump, cluster.workers[0]
    received, _ = worker.machine.traffic()
    run = driver.start_on_spark(DUMP_TASK, f"s3://{BUCKET}/{file.name}")
    while run.poll() is None and worker.machine.traffic()[0] < received + file.stat().st_size // 4:
        time.sleep(0.05)
    worker.kill()
    assert (driver.finish(run).ok().stderr, driver.results()) == ("", expected)
    assert "ExecutorLostFailure" in {event["Task End Reason"]["Reason"] for event in driver.watch.events("TaskEnd")}


def test_sites_outlast_a_bad_one_and_a_killed_worker(cluster, driver, product):
    """The big site's executor dies with the site's lock, so this takes as long as a lock takes to expire."""
    network = shutil.copytree(SAMPLES / "network", product.home / "network")
    (network / "big.xml.gz").write_bytes(gzip.compress(big_dump(), 1))
    product.task("SiteStats", network).ok()
    expected, source = digests(visible_files(product.out)), f"s3://{BUCKET}{driver.path}/network"
    for name, content in visible_files(network).items():
        cluster.s3.put(f"{driver.path}/network/{name}", content)
    cluster.s3.put(bad := f"{driver.path}/network/cut.xml", big_dump()[:5000])

    def lock_of_the_big_site():
        with suppress(cluster.s3.client.exceptions.NoSuchKey):
            time.sleep(0.05)
            return cluster.s3.get(f"{driver.path}/out/big/.state/lock")

    run = driver.start_on_spark("SiteStats", source)
    lock = wait_until(lambda: lock_of_the_big_site() or run.poll() is not None, 300)
    assert run.poll() is None, driver.finish(run)
    next(worker for worker in cluster.workers if worker.holds(lock)).kill()
    driver.finish(run).refused("the combined files were not updated: cut\n", "cut.xml")
    assert "ExecutorLostFailure" in {event["Task End Reason"]["Reason"] for event in driver.watch.events("TaskEnd")}
    assert driver.results() == {
        name: digest for name, digest in expected.items() if name.count("/") > name.startswith("steps/")
    }

    cluster.s3.client.delete_object(Bucket=BUCKET, Key=bad[1:])
    sites = {name: content for name, content in cluster.s3.files(f"{driver.path}/out").items() if "/receipts/" in name}
    driver.task("SiteStats", source).ok()
    assert driver.results() == expected
    assert sites.items() <= cluster.s3.files(f"{driver.path}/out").items()  # The local engine rebuilt no site.
