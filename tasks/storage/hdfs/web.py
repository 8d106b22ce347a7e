"""webhdfs://, Hadoop's REST interface. It needs only the standard library."""

import json
import posixpath
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException, HTTPResponse
from itertools import cycle
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from tasks.storage.hdfs.client import FAILOVER_SECONDS, Entry, Patience, Refused, Unreachable
from tasks.storage.hdfs.settings import Settings
from tasks.storage.streams import OpenFile

DEFAULT_PORT = 9870
RETRY_PAUSE_SECONDS = 0.3


class TryAnother(Unreachable):
    """The request had no effect, so it is safe to send again."""


class WebClient:
    def __init__(self, host: str, settings: Settings) -> None:
        self._name_nodes = settings.addresses(host, "http", DEFAULT_PORT)
        self._active = 0
        self._user = settings.user
        self._patience = Patience()

    def status(self, path: str) -> Entry:
        return _entry(posixpath.basename(path), self._json(path, "GETFILESTATUS", "FileStatus"))

    def content_mark(self, path: str) -> str:
        try:
            return str(self._json(path, "GETFILECHECKSUM", "FileChecksum")["bytes"])
        except Refused:  # A file has no checksum while it is open for writing.
            return ""

    def entries(self, path: str) -> list[Entry]:
        found = self._json(path, "LISTSTATUS", "FileStatuses")["FileStatus"]
        return [_entry(status["pathSuffix"], status) for status in found]

    def open(self, path: str) -> OpenFile:
        entry = self.status(path)
        if entry.is_folder:
            raise FileNotFoundError(path)
        return OpenFile(entry.size, partial(self._read, path))

    def create(self, path: str) -> "WebUpload":
        with self._patience.seconds() as seconds:
            response, _ = self._ask_name_node("PUT", self._target(path, "CREATE", overwrite="true"), seconds)
            if response.status != HTTPStatus.TEMPORARY_REDIRECT:
                raise Refused("", "the server named no DataNode to write to")
            return WebUpload(*_redirection(response, seconds), self._patience)

    def make_folders(self, path: str) -> None:
        self._request("PUT", path, "MKDIRS")

    def replace(self, path: str, destination: str) -> None:
        # HttpFS ignores the option, and answers {"boolean": false} where a NameNode would have replaced the file.
        if b"false" in self._request("PUT", path, "RENAME", destination=destination, renameoptions="OVERWRITE"):
            raise Refused("", "this gateway cannot replace a file atomically. Use the NameNode's own address")

    def delete(self, path: str) -> None:
        self._request("DELETE", path, "DELETE")

    def set_modified(self, path: str, modified_ms: int) -> None:
        self._request("PUT", path, "SETTIMES", modificationtime=modified_ms)

    def _read(self, path: str, start: int, length: int) -> bytes:
        return self._request("GET", path, "OPEN", offset=start, length=length)

    def _json(self, path: str, operation: str, key: str) -> Any:
        try:
            return json.loads(self._request("GET", path, operation))[key]
        except (ValueError, LookupError, TypeError):
            raise Refused("", "the server does not speak WebHDFS") from None

    def _request(self, method: str, path: str, operation: str, **parameters: object) -> bytes:
        with self._patience.seconds() as seconds:
            response, body = self._ask_name_node(method, self._target(path, operation, **parameters), seconds)
            if response.status == HTTPStatus.TEMPORARY_REDIRECT:
                _, body = _exchange(*_redirection(response, seconds), method)
            return body

    def _target(self, path: str, operation: str, **parameters: object) -> str:
        query = urlencode({"op": operation, "user.name": self._user, **parameters}, quote_via=quote)
        return f"/webhdfs/v1{quote(path)}?{query}"

    def _ask_name_node(self, method: str, target: str, seconds: float) -> tuple[HTTPResponse, bytes]:
        """Tries each NameNode in turn, from the one that answered last."""
        count = len(self._name_nodes)
        give_up = time.monotonic() + min(seconds, FAILOVER_SECONDS)
        for failures, node in enumerate(cycle([*range(self._active, count), *range(self._active)]), 1):
            try:
                answer = _exchange(HTTPConnection(self._name_nodes[node], timeout=seconds / count), target, method)
                break
            except TryAnother:
                if failures >= count and time.monotonic() > give_up:
                    raise
                time.sleep(RETRY_PAUSE_SECONDS)
        self._active = node
        return answer


class WebUpload:
    """One request to a DataNode, in chunks, since the size is not known beforehand."""

    def __init__(self, connection: HTTPConnection, target: str, patience: Patience) -> None:
        self._connection = connection
        self._patience = patience
        connection.putrequest("PUT", target)
        connection.putheader("Content-Type", "application/octet-stream")
        connection.putheader("Transfer-Encoding", "chunked")
        with _network(connection, Unreachable):
            connection.endheaders()

    def write(self, data: bytes) -> None:
        with self._patience.seconds(), _network(self._connection, Unreachable):
            try:
                self._connection.send(b"%x\r\n%b\r\n" % (len(data), data))
            except ConnectionError:
                _answer(self._connection)  # A DataNode that hangs up has usually said why.
                raise

    def finish(self) -> None:
        with closing(self._connection):
            self.write(b"")
            with self._patience.seconds(), _network(self._connection, Unreachable):
                response, _ = _answer(self._connection)
        if response.status != HTTPStatus.CREATED:
            raise Refused("", f"the DataNode answered {response.status} {response.reason}")

    def abandon(self) -> None:
        self._connection.close()


def _entry(name: str, status: dict[str, Any]) -> Entry:
    return Entry(name, status["length"], status["type"] == "DIRECTORY", status["modificationTime"])


def _redirection(response: HTTPResponse, seconds: float) -> tuple[HTTPConnection, str]:
    url = urlsplit(response.headers["Location"])
    return HTTPConnection(url.netloc, timeout=seconds), f"{url.path}?{url.query}"


def _exchange(connection: HTTPConnection, target: str, method: str) -> tuple[HTTPResponse, bytes]:
    with closing(connection):
        with _network(connection, TryAnother):
            connection.connect()
        # A change that went unanswered may have been made all the same.
        with _network(connection, TryAnother if method == "GET" else Unreachable):
            connection.request(method, target)
            return _answer(connection)


@contextmanager
def _network(connection: HTTPConnection, failure: type[Unreachable]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except (OSError, HTTPException) as error:
        raise failure(f"{connection.host}:{connection.port}: {getattr(error, 'strerror', None) or error}") from None


def _answer(connection: HTTPConnection) -> tuple[HTTPResponse, bytes]:
    response = connection.getresponse()
    body = response.read()
    if response.status not in (HTTPStatus.OK, HTTPStatus.CREATED, HTTPStatus.TEMPORARY_REDIRECT):
        raise _failure(response, body)
    return response, body


def _failure(response: HTTPResponse, body: bytes) -> Exception:
    """Only Hadoop's own word makes a file missing. A bare 404 comes from a wrong port or a proxy."""
    refusal = Refused("", f"the server answered {response.status} {response.reason}")
    with suppress(ValueError, LookupError, TypeError):
        remote = json.loads(body)["RemoteException"]
        refusal = Refused(remote["exception"], remote["message"] or "")
    match refusal.kind:
        case "FileNotFoundException":
            return FileNotFoundError(str(refusal))
        case "StandbyException" | "RetriableException":
            return TryAnother(str(refusal))
    return refusal
