"""The commands with --engine spark. Each run starts a Spark of its own, so each test asks much of its run."""

import os
import signal

import pytest
from cluster.inputs import BIG, DUMP_TASK, SHEET_TASK, SMALL_DUMP, SMALL_SHEET, comments_per_user, digests
from cluster.mini_hdfs import HdfsFolder
from cluster.spark_watch import MASTER, SparkWatch
from product import free_port, read_table, visible_files, wait_until

pytestmark = pytest.mark.cluster
ON_SPARK = ("--engine", "spark", "--spark-master", MASTER)
PASSES = {
    SHEET_TASK: ["SplitScores", "SubjectTotals", "DeviationScores"],
    DUMP_TASK: ["ParseComments", "LengthTally", "MinMaxCount"],
}


@pytest.fixture
def watch(product, tmp_path_factory):
    watch = SparkWatch(tmp_path_factory.mktemp("spark"))
    product.env |= watch.env
    return watch


def assert_ran_well(run, watch, task):
    assert (run.code, run.stderr) == (0, "")
    assert sorted(name for name, _ in watch.passes()) == sorted(PASSES[task])
    assert watch.sessions() == 1
    assert {event["Executor ID"] for event in watch.events("ExecutorAdded")} & {"0", "1"}
    assert list(watch.scratch.iterdir()) == []
    wait_until(lambda: watch.processes() == [])


def test_a_local_sheet(product, watch, local_results):
    name, content = BIG[SHEET_TASK]
    product.configure("[partitions]\nSubjectTotals=1\n")
    run = product.task(SHEET_TASK, product.write(name, content()), *ON_SPARK, "--workers", "2")
    assert_ran_well(run, watch, SHEET_TASK)
    assert digests(visible_files(product.out)) == local_results(SHEET_TASK)
    assert ("SubjectTotals", 1) in watch.passes()
    assert product.task(SHEET_TASK, name).ok().steps_run == []


def test_a_dump_on_hdfs(product, watch, hdfs, local_results):
    """Executors learn the NameNode from HADOOP_CONF_DIR, and only HADOOP_USER_NAME may read the folder."""
    (name, content), remote = BIG[DUMP_TASK], HdfsFolder(hdfs, "hdfs")
    source = remote.put(name, content()).replace(hdfs.urls["hdfs"], "hdfs://")
    hdfs.ask("PUT", remote.path, "SETOWNER", owner="hanako")
    hdfs.ask("PUT", remote.path, "SETPERMISSION", permission=700)
    product.configure("[partitions]\nParseComments=5\n")
    product.env["HADOOP_CONF_DIR"], product.out = str(hdfs.conf), remote.out
    assert_ran_well(product.task(DUMP_TASK, source, *ON_SPARK), watch, DUMP_TASK)
    assert digests(remote.results()) == local_results(DUMP_TASK)
    assert ("ParseComments", 5) in watch.passes()
    users = read_table(product.write("users.csv", remote.results()["min_max_count.csv"]))
    assert [(int(user["user_id"]), int(user["count"])) for user in users] == comments_per_user()
    assert product.task(DUMP_TASK, source).ok().steps_run == []  # By the digest that the executors made.


def test_one_session_of_the_default_master_serves_both_reports(product, watch):
    product.write("data/scores.csv", SMALL_SHEET)
    product.write("data/comments.xml", SMALL_DUMP)
    product.luigi("AllReports", "--output-dir", "expected").ok()
    product.configure("[scores]\nengine=spark\n[comments]\nengine=spark\n")
    run = product.luigi("AllReports", "--output-dir", product.out).ok()
    assert (run.stderr, watch.sessions()) == ("", 1)
    assert digests(visible_files(product.out)) == digests(visible_files(product.home / "expected"))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_an_ended_run_leaves_no_java_behind(product, watch, ending):
    run = product.start_task(DUMP_TASK, product.write("Comments.xml", SMALL_DUMP), *ON_SPARK)
    wait_until(lambda: any("pyspark.daemon" in command for command in watch.processes()), seconds=300)
    # A terminal sends Ctrl-C to the whole group.
    (os.killpg if ending == signal.SIGINT else os.kill)(run.pid, ending)
    outcome = product.finish(run)
    if ending == signal.SIGINT:
        assert len(outcome.refused("interrupted", code=130).stderr.splitlines()) == 1
    wait_until(lambda: watch.processes() == [])


@pytest.mark.parametrize(
    ("environment", "master", "cause"),
    [
        ({"JAVA_HOME": "/nowhere"}, MASTER, "needs Java 17 or later"),
        ({}, "elsewhere", "Master must either be yarn or start with"),
        ({}, "local-cluster[2,1,1]", "Asked to launch cluster with 1 MiB"),
        ({"PYSPARK_PYTHON": "/nowhere/python"}, "local[1]", "/nowhere/python"),
        ({"SPARK_LOCAL_IP": "127.0.0.1"}, "spark://127.0.0.1:{port}", "All masters are unresponsive"),
    ],
    ids=["no Java", "no such master", "too little memory", "no Python", "master down"],
)
def test_spark_that_cannot_work_says_why(product, watch, environment, master, cause):
    product.env |= environment | {"AWS_SECRET_ACCESS_KEY": "hunter2"}
    source = product.write("Comments.xml", SMALL_DUMP)
    run = product.task(DUMP_TASK, source, "--engine", "spark", "--spark-master", master.format(port=free_port()))
    assert len(run.refused(cause, "Spark's log is").stderr.splitlines()) == 2
    assert (visible_files(product.out), watch.processes()) == ({}, [])
    (spark_log,), run_log = watch.scratch.glob("*.log"), product.out / ".state/runs.jsonl"
    assert "hunter2" not in run.stdout + run.stderr + spark_log.read_text() + run_log.read_text()
