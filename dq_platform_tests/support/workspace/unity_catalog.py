"""Runs statements on Spark, and emulates only what open-source Spark lacks: Unity Catalog and `event_log()`."""

import itertools
import json
import re
import threading
from contextlib import nullcontext

from dq_platform_tests.support.workspace.statements import StatementFailed
from dq_platform_tests.support.workspace.values import argument, as_text

EVENT_LOG = """id STRING,
  sequence STRUCT<data_plane_id STRUCT<instance STRING, seq_no BIGINT>, control_plane_seq_no BIGINT>,
  origin STRUCT<cloud STRING, region STRING, org_id BIGINT, pipeline_id STRING, pipeline_type STRING,
    pipeline_name STRING, cluster_id STRING, update_id STRING, maintenance_id STRING, table_id STRING,
    table_name STRING, flow_id STRING, flow_name STRING, batch_id BIGINT, request_id STRING, uc_resource_id STRING,
    dataset_name STRING, materialization_name STRING>,
  timestamp TIMESTAMP, message STRING, level STRING, maturity_level STRING,
  error STRUCT<fatal BOOLEAN,
    exceptions ARRAY<STRUCT<class_name STRING, message STRING, error_class STRING, sql_state STRING>>>,
  details STRING, event_type STRING"""

_TEXT = r"'(?:[^'\\]|\\.)*'"
_PART = r"(`[^`]+`|\w+)"
_NAME = re.compile(rf"(?<![\w.`])`?(main|system)`?\.{_PART}\.{_PART}", re.IGNORECASE)
_GRANT_FOR = {
    r"CREATE (OR REPLACE )?TABLE": "CREATE TABLE",
    r"CREATE VOLUME": "CREATE VOLUME",
    r"MERGE|INSERT|UPDATE|DELETE|ALTER|OPTIMIZE|VACUUM": "MODIFY",
}
_numbers = itertools.count()


class SparkExecutor:
    """The catalogs are `main` and `system`. Each of their schemas is a database, of this workspace alone."""

    def __init__(self, workspace):
        self._workspace, self._spark, self._prefix = workspace, workspace.spark, f"uc{next(_numbers)}_"
        # Unity Catalog gives each new table a folder of its own. Spark would let two copies of a CREATE share one.
        self._creating = threading.Lock()
        self.create_schema("main", "dq")

    def create_schema(self, catalog, schema):
        place = self._workspace.folder / "tables" / catalog / schema
        self._spark.sql(f"CREATE DATABASE IF NOT EXISTS {self._database(catalog, schema)} LOCATION '{place}'")

    def add_rows(self, name, rows, ddl):
        catalog, schema, table = name.split(".")
        self.create_schema(catalog, schema)
        self._read(rows, ddl).write.saveAsTable(f"{self._database(catalog, schema)}.{table}", "parquet", "append")

    def frame(self, sql, arguments):
        if created := re.match(r"(?i)\s*CREATE SCHEMA (?:IF NOT EXISTS )?`?(\w+)`?\.`?(\w+)", sql):
            return self.create_schema(*created.groups())
        if created := re.match(r"(?i)\s*CREATE VOLUME IF NOT EXISTS (\S+)", sql):
            catalog, schema, _ = (name := created[1].replace("`", "")).split(".")
            self._spark.sql(f"DESCRIBE DATABASE {self._database(catalog, schema)}")
            return self._workspace.files.create_volume(name)
        if listed := re.match(r"(?i)\s*SHOW TABLES IN `?(\w+)`?\.`?(\w+)", sql):
            return self._spark.sql(f"SHOW TABLES IN {self._database(*listed.groups())}").where("NOT isTemporary")
        # Whatever would outlast its statement gets a session of its own.
        is_temporary = re.match(r"(?i)\s*(SET|USE|DECLARE|CACHE|CREATE (OR REPLACE )?(GLOBAL )?TEMP)", sql)
        session = self._spark.newSession() if is_temporary else self._spark
        with self._creating if sql.startswith("CREATE TABLE") else nullcontext():
            return session.sql(self._translated(sql), arguments or None)

    def run(self, key, sql, parameters):
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        arguments = {parameter["name"]: argument(parameter) for parameter in parameters}
        sql = re.sub(r"(?i)\b(IDENTIFIER|event_log)\(\s*:(\w+)\s*\)", lambda m: f"{m[1]}('{arguments[m[2]]}')", sql)
        self._authorize(sql)
        self._spark.sparkContext.setJobGroup(key, "statement")
        try:
            if (frame := self.frame(sql, arguments)) is None:
                return [], []
            rows = [[as_text(value) for value in row] for row in frame.collect()]
            return [(field.name(), field.dataType().sql()) for field in frame._jdf.schema().fields()], rows
        except PySparkException as error:
            raise StatementFailed(self._in_own_names(str(error))) from None
        except Py4JJavaError as error:
            raise StatementFailed(self._in_own_names(error.java_exception.getMessage())) from None

    def cancel(self, key):
        self._spark.sparkContext.cancelJobGroup(key)

    def _database(self, catalog, schema):
        return f"{self._prefix}{catalog}__{schema}".replace("`", "").lower()

    def _authorize(self, sql):
        forbidden, denied = self._workspace.forbidden, "[INSUFFICIENT_PERMISSIONS] Insufficient privileges:\nUser does"
        for found in _NAME.finditer(sql):
            parts = found[0].replace("`", "").split(".")
            for length, grant in enumerate(("USE CATALOG on Catalog", "USE SCHEMA on Schema", "SELECT on Table"), 1):
                if (name := ".".join(parts[:length])) in forbidden:
                    raise StatementFailed(f"{denied} not have {grant} '{name}'. SQLSTATE: 42501")
            for pattern, grant in _GRANT_FOR.items():
                if grant in forbidden and re.match(pattern, sql):
                    raise StatementFailed(f"{denied} not have {grant} on Schema '{'.'.join(parts[:2])}'.")
        for pipeline_id in re.findall(r"(?i)\bevent_log\(\s*'(.*?)'", sql):
            if pipeline_id in forbidden:
                raise StatementFailed(f"{denied} not own the pipeline '{pipeline_id}'. SQLSTATE: 42501")

    def _translated(self, sql):
        def renamed(text):
            return _NAME.sub(lambda name: f"`{self._database(name[1], name[2])}`.{name[3]}", text)

        def replacement(found):
            if found["pipeline"]:
                return self._event_log(found["pipeline"])
            return found[0] if found["text"] else renamed(found[0])

        # A name within quotes is only text, unless one of these functions takes it.
        calls = rf"\bevent_log\(\s*'(?P<pipeline>[^']+)'\s*\)|\b(?:table_changes|IDENTIFIER)\(\s*{_TEXT}"
        sql = re.sub(rf"(?i){calls}|(?P<text>{_TEXT})|{_NAME.pattern}", replacement, sql)
        return re.sub(r"(?<=[`'])/Volumes/", f"{self._workspace.files.root}/", sql)

    def _in_own_names(self, message):
        message = re.sub(rf"(?:`spark_catalog`\.)?`{self._prefix}(\w+?)__(\w+)`", r"`\1`.`\2`", message)
        message = re.sub(rf"(?:spark_catalog\.)?{self._prefix}(\w+?)__", r"\1.", message)
        return message.partition("JVM stacktrace")[0].replace(str(self._workspace.folder), "")

    def _event_log(self, pipeline_id):
        if pipeline_id not in self._workspace.pipelines:
            raise StatementFailed(f"[RESOURCE_DOES_NOT_EXIST] The specified pipeline {pipeline_id} was not found.")
        view = f"event_log_{next(_numbers)}"
        self._read(self._workspace.events[pipeline_id], EVENT_LOG).createTempView(view)
        return view

    def _read(self, rows, ddl):
        path = self._workspace.folder / f"rows-{next(_numbers)}.json"
        path.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
        return self._spark.read.json(str(path), ddl, mode="FAILFAST")
