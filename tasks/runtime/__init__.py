"""All that bends Luigi. docs/luigi.md says what differs from stock Luigi, and why."""

from tasks.runtime.branch import Branch, Source
from tasks.runtime.collection import Collection
from tasks.runtime.flags import Flag, Switch
from tasks.runtime.launch import install
from tasks.runtime.node import Bundle, Node
from tasks.runtime.step import Step
from tasks.runtime.target import FileTarget
from tasks.runtime.work import Work

__all__ = [
    "Branch",
    "Bundle",
    "Collection",
    "FileTarget",
    "Flag",
    "Node",
    "Source",
    "Step",
    "Switch",
    "Work",
    "install",
]
