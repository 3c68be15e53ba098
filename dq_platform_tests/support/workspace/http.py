"""The HTTP plumbing of the workspace."""

import base64
import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes

    def json(self):
        return json.loads(self.body)


class Refused(Exception):
    def __init__(self, status, code, message):
        self.reply = status, {"error_code": code, "message": message}


class ReplyLost(Exception):
    """The connection closes without an answer."""


def page_of(items, start, size, **state):
    """One page, and the field that leads to the next. The token carries `state`."""
    token = base64.urlsafe_b64encode(json.dumps({"start": start + size, **state}).encode()).decode()
    return items[start : start + size], {"next_page_token": token} if start + size < len(items) else {}


def page_state(request):
    token = request.query.get("page_token")
    return json.loads(base64.urlsafe_b64decode(token)) if token else {"start": 0}


def serve(answer):
    """Starts a server. `answer` turns a request into a status and a body of JSON or bytes."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def handle(self):
            with suppress(ConnectionError):
                super().handle()

        def read_body(self):
            """An empty upload comes in chunks. Left unread, its end would pass for the next request."""
            if self.headers.get("Transfer-Encoding") != "chunked":
                return self.rfile.read(int(self.headers.get("Content-Length", 0)))
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:size]
            self.rfile.readline()
            return body

        def respond(self):
            address = urlsplit(self.path)
            body = self.read_body()
            request = Request(self.command, unquote(address.path), dict(parse_qsl(address.query)), self.headers, body)
            try:
                status, content = answer(request)
            except Refused as refusal:
                status, content = refusal.reply
            except ReplyLost:
                self.close_connection = True
                return
            is_raw = isinstance(content, bytes)
            content = content if is_raw else json.dumps(content).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/octet-stream" if is_raw else "application/json")
            self.send_header("Content-Length", str(len(content)))
            if status == 429:
                self.send_header("Retry-After", "1")
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(content)

        do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    return server
