"""A digest of the code behind a step, so that changed code rebuilds what it could change.

A step of ours says which folders of this package it uses. A step of one's own says nothing, so its imports are
followed, and the files that its modules name or open are found out.
"""

import ast
import os
import site
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, NamedTuple

from tasks.core.runtime.receipts import digest_of

PACKAGE = Path(__file__).parents[2]
PACKAGE_SUFFIXES = (".py", ".toml", ".css", ".html", ".js", ".json", ".sql", ".svg", ".txt")
DATA_SUFFIXES = (".css", ".html", ".j2", ".jinja", ".js", ".json", ".sql", ".svg", ".toml", ".txt", ".yaml", ".yml")
"""Of the files that count in a folder which a user's module names. The folder may hold sources and results too."""
LARGEST_NAMED_FILE = 1 << 20
"""A larger file of another kind is likely a source, and too slow to hash in every run."""
COMMENT, LONG_QUOTE = b"# ", b'"' * 3

_STARTED = time.time()


class Code(NamedTuple):
    """A part of this package."""

    folders: tuple[str, ...]
    without: tuple[str, ...] = ()
    """Files and subfolders that are left out wherever they lie, by their names with no extension."""

    def files(self) -> Iterator[str]:
        for top in self.folders:
            for folder, subfolders, names in os.walk(PACKAGE / top):
                subfolders[:] = sorted(set(subfolders) - {"__pycache__", *self.without})
                for name in sorted(names):
                    if name.endswith(PACKAGE_SUFFIXES) and name.partition(".")[0] not in self.without:
                        yield folder + os.sep + name


ALL_BUT_THE_PAGE = Code(("core", "scores", "comments"), without=("page",))


@cache  # A process runs the code that it loaded, whatever happens to the files afterwards.
def package_digest(code: Code) -> str:
    return digest_of(" ".join(map(_package_file_digest, code.files())).encode())


@cache
def _package_file_digest(file: str) -> str:
    path = Path(file)
    text = without_comments(path.read_bytes()) if file.endswith((".py", ".toml")) else path.read_bytes()
    return path.name + digest_of(text) + (str(os.getpid()) if _edited_since_start(path) else "")


def without_comments(text: bytes) -> bytes:
    """Drops comments and empty lines. It is far quicker than parsing, and right for our own style."""
    lines, in_string = [], False
    for line in text.splitlines():
        if not in_string:
            line = line.partition(b"  " + COMMENT)[0]
            if line.startswith(COMMENT) or not line.strip():
                continue
        lines.append(line)
        if line.count(LONG_QUOTE) % 2:
            in_string = not in_string
    return b"\n".join(lines)


def _edited_since_start(path: Path) -> bool:
    """Such a file may differ from the code that runs, so no other process may trust what that code writes."""
    return _STARTED < path.stat().st_mtime <= time.time()


def own_modules(kind: type) -> dict[str, Path] | None:
    """The user's modules behind a class, near or far, by name. None if one has no file, as in a notebook."""
    # A step of an installed package leans on that package, though to others it is a library.
    package = kind.__module__.partition(".")[0]
    waiting = []
    for base in kind.__mro__[:-1]:
        file = getattr(sys.modules.get(base.__module__), "__file__", None)
        if not file:
            return None
        if not _is_library(base.__module__, file, package):
            waiting.append((base.__module__, file))
    modules: dict[str, Path] = {}
    while waiting:
        name, file = waiting.pop()
        if name not in modules:
            modules[name] = Path(file)
            for imported in _imports_of(name, Path(file)):
                if found := _find_module(imported, package):
                    waiting.append(found)
    return modules


def own_digest(modules: dict[str, Path]) -> str:
    """Of a user's modules, the data files that they name, and this package."""
    digests = []
    for name, path in modules.items():
        summary = _summary(path.read_bytes())
        digests.append(summary.digest)
        if name in sys.modules and _edited_since_start(path):  # Until the module is reloaded.
            digests.append(f"{os.getpid()} {id(sys.modules[name].__spec__)}")
        for named in summary.paths:
            with suppress(OSError, ValueError):  # Most strings name no file.
                digests += [file.name + digest_of(file.read_bytes()) for file in _data_files(path.parent / named)]
    return digest_of(" ".join([package_digest(ALL_BUT_THE_PAGE), *sorted(digests)]).encode())


def _data_files(path: Path) -> Iterator[Path]:
    if path.is_file():
        if path.suffix in DATA_SUFFIXES or (path.suffix != ".py" and path.stat().st_size <= LARGEST_NAMED_FILE):
            yield path
        return
    for folder, subfolders, names in os.walk(path):
        if ".state" in subfolders or "pyvenv.cfg" in names:  # An output folder, or an environment.
            subfolders.clear()
        else:
            yield from (Path(folder, name) for name in names if name.endswith(DATA_SUFFIXES))


class _Summary(NamedTuple):
    """Of a module's syntax tree, so that comments, docstrings and layout change nothing."""

    digest: str
    imports: list[str]
    """Dotted names, which may be relative, and may end in a name that is no module."""
    paths: list[str]
    """Its strings that may name a file or folder beside it, if it asks where it is."""


@lru_cache(maxsize=1000)
def _summary(text: bytes) -> _Summary:
    try:
        tree = ast.parse(text)
    except (SyntaxError, ValueError):  # A compiled module; or the step meets the error itself.
        return _Summary(digest_of(text), [], [])
    imports, paths = set[str](), set[str]()
    for node in ast.walk(tree):
        for part in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, part, None), list):
                block[:] = [line for line in block if not _does_nothing(line)]
        imports.update(_imported(node))
        paths.update(_paths(node))
    dump = ast.dump(tree)
    asks_where = any(word in dump for word in ("'__file__'", "resources'", "'PackageLoader'"))
    beside = [path for path in paths if asks_where and path.strip("./\\") and not Path(path).anchor]
    return _Summary(digest_of(dump.encode()), sorted(imports), beside)


def _does_nothing(line: ast.stmt) -> bool:
    return isinstance(line, ast.Pass) or (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))


def _imported(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Import():
            for alias in node.names:
                yield alias.name
                if not alias.asname:
                    yield alias.name.partition(".")[0]
        case ast.ImportFrom():
            module = "." * node.level + (f"{node.module}." if node.module else "")
            yield from (module + alias.name for alias in node.names)
        case ast.Call(func=ast.Attribute(attr="import_module") | ast.Name(id="import_module"), args=[first, *_]):
            if isinstance(first, ast.Constant):
                yield str(first.value)


def _paths(node: ast.AST) -> list[str]:
    """A string; or the strings that end `here / "sql" / "top.sql"` or `join(here, "sql", "top.sql")`, as one path."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.BinOp(left, ast.Div(), ast.Constant(value=str(name))):
            return [f"{folder}/{name}" for folder in _paths(left)] or [name]
        case ast.Call(func=ast.Attribute(attr="join" | "joinpath"), args=parts):
            return ["/".join(str(part.value) for part in parts if isinstance(part, ast.Constant))]
    return []


def _imports_of(name: str, path: Path) -> Iterator[str]:
    """The absolute dotted names that a module imports anywhere in it."""
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    for imported in _summary(path.read_bytes()).imports:
        dots = len(imported) - len(imported.lstrip("."))
        yield f"{package.rsplit('.', dots - 1)[0]}.{imported[dots:]}" if dots else imported


def _find_module(dotted: str, package: str) -> tuple[str, str] | None:
    """The name and file of the innermost module in a dotted name, unless it is a library's. It imports nothing."""
    name, file, folders = "", None, None
    for part in dotted.split("."):
        inner = f"{name}.{part}".lstrip(".")
        if module := sys.modules.get(inner):
            file, folders = vars(module).get("__file__"), list(vars(module).get("__path__", ()))
        elif spec := PathFinder.find_spec(part, folders):  # By its last part, since the parent may not be imported.
            file, folders = spec.origin, list(spec.submodule_search_locations or ())
        else:
            break
        name = inner
        if _is_library(name, file or next(iter(folders), ""), package):
            return None
    return (name, file) if file else None


def _is_library(name: str, file: str, package: str) -> bool:
    top = name.partition(".")[0]
    return top == "tasks" or (top != package and file.startswith(_library_folders()))


@cache
def _library_folders() -> tuple[str, ...]:
    """Another environment's packages may be lent through PYTHONPATH or a .pth file, as Nix and Spack do."""
    lent = [folder for folder in sys.path if folder.endswith(("site-packages", "dist-packages"))]
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib"), *lent]
    return tuple(folder + os.sep for folder in folders if folder != sys.prefix)


_watchers: list[dict[str, int | None]] = []


@contextmanager
def files_read_beside(modules: Iterable[Path]) -> Iterator[dict[Path, int]]:
    """Watches what Python opens. Afterwards the dict holds each file in or below a module's folder that was only read,
    with its time of modification then. Code is left out, since imports cover it."""
    _listen()
    opened: dict[str, int | None] = {}
    read: dict[Path, int] = {}
    _watchers.append(opened)
    try:
        yield read
    finally:
        _watchers[:] = [other for other in _watchers if other is not opened]
    folders = {module.absolute().parent for module in modules}
    libraries = [PACKAGE, *map(Path, _library_folders())]
    for file, modified in opened.items():
        path = Path(file)
        if modified is None or path.suffix in (".py", ".pyc") or not path.is_file():
            continue
        # The nearest folder decides, since a project may hold its environment, or be installed in one.
        if next((parent for parent in path.parents if parent in folders or parent in libraries), None) in folders:
            read[path] = modified


@cache  # An audit hook cannot be removed, and slows the process a little. So only a step of one's own sets it.
def _listen() -> None:
    sys.addaudithook(_note_open)


def _note_open(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _watchers and not isinstance(arguments[0], int):
        with suppress(OSError, ValueError):  # The caller meets that itself.
            file, is_written = os.path.abspath(os.fsdecode(arguments[0])), arguments[2] & (os.O_WRONLY | os.O_RDWR)  # noqa: PTH100
            for opened in _watchers:
                opened[file] = None if is_written else opened.get(file, Path(file).stat().st_mtime_ns)
