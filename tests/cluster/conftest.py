import os
from functools import cache

import pytest
from cluster.inputs import BIG, digests
from cluster.mini_hdfs import HdfsFolder, MiniHdfs
from cluster.seaweed import s3  # noqa: F401
from product import Product, visible_files


def pytest_sessionfinish(session):
    """A cluster that could not be had is a failure, not a reason to skip."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if skipped := [report.nodeid for report in reporter.stats.get("skipped", []) if _is_ours(report)]:
        reporter.write_line(f"\nA skipped cluster test is a failure: {', '.join(skipped)}", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _is_ours(report):
    return "cluster" in report.keywords or report.nodeid.startswith("tests/cluster/")


@pytest.fixture(scope="session")
def hdfs(tmp_path_factory):
    with MiniHdfs(tmp_path_factory.mktemp("hdfs")) as cluster:
        yield cluster


@pytest.fixture(params=["hdfs", "webhdfs"])
def scheme(request):
    return request.param


@pytest.fixture
def remote(hdfs, scheme):
    return HdfsFolder(hdfs, scheme)


@pytest.fixture
def product(product):
    product.env |= {"HADOOP_USER_NAME": "hanako", "JAVA_HOME": os.environ.get("JAVA_HOME", "")}
    return product


@pytest.fixture(scope="session")
def local_results(tmp_path_factory):
    """What the local engine writes to a local folder from a task's big source."""

    @cache
    def results(task):
        product, (name, content) = Product(tmp_path_factory.mktemp("local")), BIG[task]
        product.task(task, product.write(name, content())).ok()
        return digests(visible_files(product.out))

    return results
