"""Starts and ends a run: the checks before any work, signals, the last lines and the exit code."""

import atexit
import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import luigi.interface
from luigi.configuration import get_config
from luigi.execution_summary import LuigiStatusCode
from luigi.retcodes import retcode
from luigi.rpc import RPCError

from tasks.core import console
from tasks.core.errors import BadInput, FolderBusy, TallyflowError
from tasks.core.messages import Message
from tasks.core.runtime import luigi_internals
from tasks.core.runtime.branch import Branch, typed_flags
from tasks.core.runtime.collection import Collection
from tasks.core.runtime.command_line import build_parser
from tasks.core.runtime.events import Event
from tasks.core.runtime.folder import INTERMEDIATES, Folder, storage_errors
from tasks.core.runtime.luigi_internals import stock_run
from tasks.core.runtime.node import Node, PlainTask, Source, nodes_for
from tasks.core.runtime.outdated import outdated_warnings
from tasks.core.runtime.run import Run
from tasks.core.runtime.step import Step
from tasks.core.runtime.worker import INTERRUPTED, Factory, send_mail
from tasks.core.storage.web import downloads

EXIT_CODES = {
    "already_running": 10,
    "missing_data": 20,
    "not_run": 25,
    "task_failed": 30,
    "scheduling_error": 35,
    "unhandled_exception": 40,
}
NEW_OBJECTS_PER_COLLECTION = 250_000
"""More than the libraries make as they load."""
UNUSED_BY_OUR_STEPS = ("pandas", "pyarrow._azurefs", "pyarrow._gcsfs", "pyarrow._hdfs", "pyarrow._s3fs")
"""pyarrow would load these unasked, which takes a third of a second."""


class SchedulerLost(TallyflowError):
    exit_code = EXIT_CODES["unhandled_exception"]


class Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds as Ctrl-C does."""


def install() -> None:
    luigi_internals.replace_run(_run)
    luigi_internals.replace_parser(build_parser)
    downloads.meter = lambda name, size: console.ProgressMeter(name, lambda: size, lambda share, pace: None)
    logging.getLogger("luigi-interface").addFilter(_is_news)


def _run(tasks: Iterable[Any], worker_scheduler_factory: Any = None, override_defaults: Any = None) -> Any:
    tasks, overrides = list(tasks), dict(override_defaults or {})
    all_ours = bool(tasks) and all(isinstance(task, Node) for task in tasks)
    with Run(", ".join(task.task_family for task in tasks)) as run:
        run.scheduling = not worker_scheduler_factory  # Somebody's own worker would not say when it is over.
        factory = Factory(run, all_ours)
        try:
            if all_ours:
                return _run_ours(run, tasks, worker_scheduler_factory or factory, overrides)
            return stock_run(tasks, worker_scheduler_factory or factory, overrides)
        finally:
            if factory.met_our_tasks:
                _use_our_exit_codes()


def set_defaults(section: str, defaults: Mapping[str, Any]) -> None:
    """luigi.cfg is found only in the working directory, so what we rely on cannot live there."""
    config = get_config()
    for name, value in defaults.items():
        if not config.has_option(section, name):
            config.set(section, name, str(value))


def _use_our_exit_codes() -> None:
    """The `luigi` command has its codes already, in an object that Luigi hands to whoever asks for the same again."""
    if typed := typed_flags():
        codes, config = retcode(), get_config()
        for name, code in EXIT_CODES.items():
            if not config.has_option("retcode", name) and not typed.get(f"retcode_{name}"):
                setattr(codes, name, code)


def _run_ours(run: Run, tasks: list[Node], factory: Any, overrides: dict[str, Any]) -> Any:
    set_defaults("core", {"log_level": "WARNING"})
    from_command_line = bool(typed_flags())
    if from_command_line:
        _tune_process()
    overrides["no_lock"] = True  # Luigi's lock goes by the command's spelling; ours goes by the folder.
    try:
        with _sigterm_unwinds(), storage_errors("the output folder"):
            _check_luigis_flags(overrides)
            overrides |= _prepare(run, tasks)
            return _schedule(run, tasks, factory, overrides)
    except KeyboardInterrupt as interrupt:
        run.tell(Event("error", INTERRUPTED))
        if not from_command_line:
            raise
        sys.exit(128 + (signal.SIGTERM if isinstance(interrupt, Terminated) else signal.SIGINT))
    except TallyflowError as error:
        run.tell(Event("error", error.message))
        if not isinstance(error, FolderBusy):
            send_mail(tasks[0], error.message)
        if from_command_line:
            sys.exit(error.exit_code)
        refused = stock_run([], Factory(run, all_ours=True), overrides | {"local_scheduler": True})
        refused.scheduling_succeeded, refused.status = False, LuigiStatusCode.SCHEDULING_FAILED
        return refused


def _tune_process() -> None:
    """Takes a quarter off the time to load and unload the libraries. Only for a process that is ours alone."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's threads spin at its start, and no step uses them.
    gc.set_threshold(NEW_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


def _load_arrow_alone() -> None:
    """pyarrow does without what it cannot import. It looks for pandas at its first array, and after that only when it
    is asked for a DataFrame."""
    if "pandas" not in sys.modules and "pyarrow" not in sys.modules:
        sys.meta_path.insert(0, hider := _Hider())
        try:
            import pyarrow.fs

            pyarrow.array([])
        finally:
            sys.meta_path.remove(hider)


class _Hider:
    def find_spec(self, name: str, *_: object) -> None:
        if name in UNUSED_BY_OUR_STEPS:
            raise ModuleNotFoundError(name)


def _check_luigis_flags(overrides: dict[str, Any]) -> None:
    try:
        workers = luigi.interface.core(**overrides).workers
    except ValueError as error:
        cause = error.__cause__ or error
        raise BadInput("one of Luigi's own flags, such as --workers, is wrong: {cause}", cause=cause) from None
    if workers < 1:
        raise BadInput("--workers takes a number from 1.")


def _prepare(run: Run, tasks: list[Node]) -> dict[str, Any]:
    """Checks every flag and takes every folder before any work starts. Returns what Luigi has to do otherwise."""
    nodes = []
    for task in tasks:
        task.check()
        nodes += task.graph(lambda node: nodes_for(node.deps()))
    for node in nodes:
        if isinstance(node, Step):
            node.admit(run)
        else:
            node.check()
    if typed_flags() and all(node.is_built_in() and not isinstance(node, PlainTask) for node in nodes):
        run.before_work = _load_arrow_alone
    branches = [node for node in nodes if isinstance(node, Branch)]
    places = (place for node in branches for place in (node.source_location, node.folder.location))
    if any(place.url.startswith("hdfs://") for place in places):
        multiprocessing.set_start_method("spawn", force=True)  # The HDFS client does not survive a fork.
    # Each worker is a process. It would start a Spark session of its own, and tell the run nothing of members.
    needs_one_process = any(node.flag_values["engine"] == "spark" or isinstance(node, Collection) for node in branches)
    return {"workers": 1} if needs_one_process else {}


def _schedule(run: Run, tasks: list[Node], factory: Any, overrides: dict[str, Any]) -> Any:
    try:
        result = stock_run(tasks, factory, overrides)
    except RPCError as error:
        cause = error.sub_exception or error
        raise SchedulerLost("luigid stopped answering: {cause}. Run it again.", cause=cause) from None
    if result.status in (LuigiStatusCode.SUCCESS, LuigiStatusCode.SUCCESS_WITH_RETRY):
        _conclude(run, tasks)
    else:
        result.scheduling_succeeded = False
        if not run.errors:
            paused = Message("not every step ran. Is luigid paused? --local-scheduler runs without it.")
            run.tell(Event("error", paused))
    for task in tasks if run.luigid.address else ():  # luigid's own links hide finished steps, which leaves one dot.
        link = f"{run.luigid.address}/static/visualiser/index.html#tab=graph&taskId={quote(task.task_id)}&visType=d3"
        run.say(Message("The graph: {link}", link=link))
    return result


def _conclude(run: Run, tasks: list[Node]) -> None:
    """Says where the results are, and which files the run has left behind."""
    changed = {event.step.folder for event in run.finished if event.ran}
    if not changed:
        run.say(Message("Everything is up to date."))
    steps_in: dict[Folder, list[Step]] = defaultdict(list)
    for event in run.finished:
        if not event.member:
            steps_in[event.step.folder].append(event.step)
    own_folders = {task.folder for task in tasks if isinstance(task, Branch)}
    for folder, steps in steps_in.items():
        for warning in outdated_warnings(run, folder, steps):
            if folder in changed:
                run.warn(warning)
            else:
                run.say(Message("Still {text}", text=console.rendered(warning)))
        if folder in own_folders or not own_folders:
            files = sorted(name for step in steps for name in _results(step, was_asked_for=step in tasks))
            if files:
                run.say(Message("Results in {folder}: {files}", folder=folder, files=files))
    for task in tasks:
        if isinstance(task, Step) and task.nothing_written and (receipt := task.receipt()) and not receipt.outputs:
            run.say(task.nothing_written.at(file=str(task.source_location)))


def _results(step: Step, was_asked_for: bool) -> list[str]:
    """Intermediates are results too, if they are all that was asked for."""
    names = [target.name for target in step.targets()]
    if not names and (receipt := step.receipt()):  # Its files depend on the source.
        return [name for name in receipt.outputs if "/" not in name]
    results = [name for name in names if not name.startswith(INTERMEDIATES)]
    return names if was_asked_for and not results else results


@contextmanager
def _sigterm_unwinds() -> Iterator[None]:
    def terminate(*_: object) -> None:
        raise Terminated

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _is_news(record: logging.LogRecord) -> bool:
    """Drops Luigi's account of what the run tells better. A bug's traceback is told there too."""
    about = record.args if isinstance(record.args, tuple) else ()
    if record.levelno == logging.ERROR and record.exc_info:
        return not any(isinstance(item, Node) for item in about)
    return not (record.levelno == logging.WARNING and any(isinstance(item, Source) for item in about))
