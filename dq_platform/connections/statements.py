"""Runs SQL on a warehouse through the Statement Execution API.

The SDK may send a request twice, so whatever runs here must be safe to repeat.
"""

import re
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
import requests

from dq_platform.connections.databricks import WorkspaceError, workspace_client, workspace_errors
from dq_platform.formats.rendering import as_text
from dq_platform.settings.parameters import Parameters, Value
from dq_platform.settings.places import Workspace

_API = "/api/2.0/sql/statements"
_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE", str: "STRING", datetime: "TIMESTAMP"}
LINK_TRIES = 4

TextRows = list[list[str | None]]


@dataclass(frozen=True)
class Result:
    """Every value is text or None, nested values are JSON, and times end at milliseconds. Chunks can be read once."""

    types: list[tuple[str, str]]
    chunks: Iterator[TextRows]
    # Whether the request went out more than once. The result is then that of the last copy.
    was_resent: bool = False

    def rows(self) -> list[dict[str, str | None]]:
        names = [name for name, _ in self.types]
        return [dict(zip(names, row, strict=True)) for chunk in self.chunks for row in chunk]


class Statements:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._is_cancelling = threading.Event()

    @contextmanager
    def cancelling(self) -> Iterator[None]:
        """Within it, other threads give up their statements. After a second interruption, they still do."""
        self._is_cancelling.set()
        yield
        self._is_cancelling.clear()

    def run(self, sql: str, parameters: Parameters | None = None) -> Result:
        """Results come inline, since a workspace or a firewall may forbid links, unless they are too large for that."""
        request = {
            "warehouse_id": self.workspace.warehouse_id,
            "statement": sql,
            "parameters": [as_parameter(name, value) for name, value in (parameters or {}).items()],
            "format": "JSON_ARRAY",
            # The shortest wait, so that the id is soon known and the statement can be cancelled.
            "wait_timeout": "5s",
        }
        sent: list[requests.PreparedRequest] = []
        try:
            answer = self._finished(request | {"disposition": "INLINE"}, sent)
        except WorkspaceError as error:
            if not re.search("inline byte limit|EXTERNAL_LINKS", str(error), re.IGNORECASE):
                raise
            answer = self._finished(request | {"disposition": "EXTERNAL_LINKS"}, sent)
        manifest = answer.get("manifest", {})
        if manifest.get("truncated"):
            raise WorkspaceError("TRUNCATED", "The warehouse cut the result short, so none of it was used.")
        columns = manifest.get("schema", {}).get("columns", [])
        types = [(column["name"], column["type_text"]) for column in columns]
        return Result(types, self._chunks(answer), was_resent=len(sent) > 1)

    def _finished(self, request: dict[str, Any], sent: list[requests.PreparedRequest]) -> dict[str, Any]:
        self._pause(0)
        # In a thread, so that an interruption does not lose the reply that holds the statement's id.
        with ThreadPoolExecutor(1) as pool:
            submitted = pool.submit(self._call, "POST", _API, request, sent)
            try:
                answer, pause = submitted.result(), 0.1
                while answer["status"]["state"] in ("PENDING", "RUNNING"):
                    self._pause(pause)
                    answer, pause = self._call("GET", f"{_API}/{answer['statement_id']}"), min(pause * 1.5, 5)
            except BaseException:
                # Ceasing to poll would leave it running, and billed.
                with suppress(WorkspaceError):
                    self._call("POST", f"{_API}/{submitted.result()['statement_id']}/cancel", {})
                raise
        # A failed statement is an HTTP 200.
        if (state := answer["status"]["state"]) != "SUCCEEDED":
            message = answer["status"].get("error", {}).get("message", f"The statement ended as {state}.").strip()
            error_class = re.search(r"\[([A-Z][A-Z_]+)[\].]", message)
            # Further lines hold the plan, except that a missing grant is named after a colon.
            said = message.replace(":\n", ": ", 1).partition("\n")[0]
            raise WorkspaceError(error_class[1] if error_class else state, said[:1000])
        return answer

    def _pause(self, seconds: float) -> None:
        if self._is_cancelling.wait(seconds):
            raise WorkspaceError("CANCELED", "The statement was cancelled, because its run has ended.")

    def _chunks(self, answer: dict[str, Any]) -> Iterator[TextRows]:
        manifest, count = answer.get("manifest", {}), 0
        for index in range(manifest.get("total_chunk_count", 1 if answer.get("result") else 0)):
            address = f"{_API}/{answer['statement_id']}/result/chunks/{index}"
            chunk = answer["result"] if index == 0 and answer.get("result") else self._call("GET", address)
            rows = self._linked(chunk, address) if chunk.get("external_links") else chunk.get("data_array", [])
            count += len(rows)
            yield rows
        if count != manifest.get("total_row_count", count):
            raise WorkspaceError("TRUNCATED", f"The warehouse sent {count} of {manifest['total_row_count']} rows.")

    def _linked(self, chunk: dict[str, Any], address: str) -> TextRows:
        for attempt in range(LINK_TRIES):
            link = chunk["external_links"][0]
            # A link carries its own signature, so it gets no token (not from .netrc either), and is never quoted.
            with suppress(requests.RequestException, msgspec.DecodeError):
                got = requests.get(
                    link["external_link"], headers=link.get("http_headers"), auth=lambda r: r, timeout=120
                )
                got.raise_for_status()
                return msgspec.json.decode(got.content, type=TextRows)
            time.sleep(attempt)
            chunk = self._call("GET", address)
        raise WorkspaceError("UNREACHABLE", "A large result could not be fetched from the workspace's storage account.")

    def _call(
        self,
        method: str,
        path: str,
        body: dict[str, Any] | None = None,
        sent: list[requests.PreparedRequest] | None = None,
    ) -> dict[str, Any]:
        """`sent` collects each copy of the request that the SDK sends."""
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        client = workspace_client(self.workspace)

        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers.update(client.config.authenticate())
            if sent is not None:
                sent.append(request)
            return request

        with workspace_errors(self.workspace):
            return dict(client.api_client.do(method, path, body=body, headers=headers, auth=sign))


def as_parameter(name: str, value: Value) -> dict[str, str]:
    text = value.isoformat() if isinstance(value, datetime) else as_text(value)
    # A small number is an INT, as a literal would be, because functions such as element_at take no BIGINT.
    type_ = "INT" if type(value) is int and abs(value) < 2**31 else _TYPES[type(value)]
    return {"name": name, "value": text, "type": type_}
