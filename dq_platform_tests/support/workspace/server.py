"""The workspace: its state, its sign-in and its routes."""

import base64
import os
import re
from collections import defaultdict
from unittest.mock import patch
from urllib.parse import parse_qsl

from dq_platform_tests.support.workspace.faults import Faults
from dq_platform_tests.support.workspace.files import FilesApi
from dq_platform_tests.support.workspace.http import Refused, ReplyLost, serve
from dq_platform_tests.support.workspace.pipelines import PipelinesApi
from dq_platform_tests.support.workspace.statements import WAREHOUSE_ID, CannedExecutor, StatementsApi
from dq_platform_tests.support.workspace.unity_catalog import SparkExecutor

TOKEN, CLIENT_ID, CLIENT_SECRET, OAUTH_TOKEN = "dapiT3STT0KEN", "test-client", "doseT3STS3CRET", "0AUTHT3STT0KEN"


class LocalWorkspace:
    def __init__(self, folder, spark=None):
        self.folder, self.spark, self.faults = folder, spark, Faults()
        self.pipelines, self.events, self.forbidden = {}, defaultdict(list), set()
        self.statements, self.requests = [], []
        self.files = FilesApi(self)
        self.executor = SparkExecutor(self) if spark else CannedExecutor()
        self.warehouse = StatementsApi(self)
        self._routes = self.files.routes | self.warehouse.routes | PipelinesApi(self).routes
        self._routes |= {
            "GET /oidc/.well-known/oauth-authorization-server": self._oauth_endpoints,
            "POST /oidc/v1/token": self._oauth_token,
            "GET /api/2.0/preview/scim/v2/Me": lambda _: {"id": "1", "userName": CLIENT_ID},
        }
        self._replies_lost = set()
        self._server = serve(self._answer)
        self.host = f"http://127.0.0.1:{self._server.server_port}"
        place = {"host": self.host, "warehouse_id": WAREHOUSE_ID}
        self.settings = place | {"token_env": "TEST_WORKSPACE_TOKEN"}
        self.oauth_settings = place | {"client_id": CLIENT_ID, "client_secret_env": "TEST_WORKSPACE_SECRET"}
        # The value of a `warehouse:` key.
        self.lake = {"engine": "databricks", "workspace": self.settings, "catalog": "main", "schema": "dq"}

    def __enter__(self):
        # The SDK would also take the developer's own DATABRICKS_ and ARM_ variables.
        others = {name: value for name, value in os.environ.items() if not name.startswith(("DATABRICKS_", "ARM_"))}
        own = {"TEST_WORKSPACE_TOKEN": TOKEN, "TEST_WORKSPACE_SECRET": CLIENT_SECRET}
        self._environment = patch.dict(os.environ, others | own, clear=True)
        self._environment.start()
        return self

    def __exit__(self, *_):
        self.faults.warehouse_started.set()
        self._server.shutdown()
        self._server.server_close()
        self._environment.stop()

    def sql(self, text, **values):
        return self.executor.frame(text, values)

    def add_rows(self, name, rows, ddl):
        self.executor.add_rows(name, rows, ddl)

    def forbid(self, name):
        self.forbidden.add(name)

    def allow(self, name):
        self.forbidden.discard(name)

    def lose_first_reply(self, pattern, subject, request):
        """Drops the first reply to a request, and none to its repeats."""
        if pattern and re.search(pattern, subject) and (request.path, request.body) not in self._replies_lost:
            self._replies_lost.add((request.path, request.body))
            raise ReplyLost

    def _answer(self, request):
        self.requests.append(request)
        line = f"{request.method} {request.path}"
        for pattern, reply in self.faults.refusals.copy().items():
            if re.search(pattern, line):
                return reply
        if request.path.startswith("/api/"):
            if request.headers.get("Authorization") not in (f"Bearer {TOKEN}", f"Bearer {OAUTH_TOKEN}"):
                raise Refused(401, "UNAUTHENTICATED", "Credential was not sent or was of an unsupported type.")
            if self.faults.spend("throttled"):
                raise Refused(429, "REQUEST_LIMIT_EXCEEDED", "Too many requests.")
        for pattern, route in self._routes.items():
            if found := re.fullmatch(pattern, line):
                return 200, route(request, *found.groups())
        raise Refused(404, "ENDPOINT_NOT_FOUND", f"No API found for '{line}'")

    def _oauth_endpoints(self, _):
        oidc = f"{self.host}/oidc/v1"
        return {"authorization_endpoint": f"{oidc}/authorize", "token_endpoint": f"{oidc}/token"}

    def _oauth_token(self, request):
        expected = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        form = dict(parse_qsl(request.body.decode()))
        if request.headers.get("Authorization") != expected or form.get("grant_type") != "client_credentials":
            raise Refused(401, "invalid_client", "Client authentication failed")
        return {"access_token": OAUTH_TOKEN, "token_type": "Bearer", "expires_in": 3600}
