import os
import signal

import luigi
import pytest
from hypothesis import settings

pytest.register_assert_rewrite("product")

from product import Outcome, Product  # noqa: E402

import tasks  # noqa: E402
from tasks.__main__ import main  # noqa: E402

# A shell's background job ignores Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

os.environ |= {"LANGUAGE": "en", "AWS_EC2_METADATA_DISABLED": "true"}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture
def product(tmp_path):
    return Product(tmp_path)


@pytest.fixture
def build(product, capfd, monkeypatch):
    """Runs a task through `luigi.build`, which spares the start of a process. Any failure has the code 30."""
    monkeypatch.chdir(product.home)

    def run(name, source, **flags):
        task = getattr(tasks, name)(**{"source": source, "output_dir": product.out} | flags)
        return Outcome(0 if luigi.build([task], local_scheduler=True) else 30, *capfd.readouterr())

    return run


@pytest.fixture
def command(product, capfd, monkeypatch):
    """Runs `tallyflow` in this process."""
    monkeypatch.chdir(product.home)
    return lambda *words: Outcome(main([str(word) for word in words]), *capfd.readouterr())
