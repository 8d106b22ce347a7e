"""Print a task's dependency graph."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter

from tasks.commands.named_task import add_task_argument, named_task
from tasks.reports.diagram import FORMATS
from tasks.reports.diagram_layout import Box
from tasks.runtime import Node, Source
from tasks.runtime.folder import INTERMEDIATES


def add_arguments(parser: ArgumentParser) -> None:
    add_task_argument(parser)
    parser.add_argument("--format", choices=FORMATS, default="svg", help="default: svg")


def run(arguments: Namespace) -> int:
    # As bytes, since each format is UTF-8 whatever the terminal is.
    sys.stdout.buffer.write(FORMATS[arguments.format](_boxes(named_task(arguments))).encode(errors="replace"))
    return 0


def _boxes(task: Node) -> list[Box]:
    boxes: dict[Node, Box] = {}
    seen: Counter[str] = Counter()
    for node in task.graph():
        name, targets = node.task_family, node.targets()
        seen[name] += 1
        is_source = isinstance(node, Source)
        is_result = any(not target.name.startswith(INTERMEDIATES) for target in targets)
        boxes[node] = Box(
            id=name if seen[name] == 1 else f"{name}_{seen[name]}",
            name=name,
            title=node.caption,
            files=tuple(str(target) if is_source else target.name for target in targets),
            kind="source" if is_source else "result" if is_result else "step",
            needs=tuple(boxes[upstream].id for upstream in node.upstream()),
        )
    return list(boxes.values())
