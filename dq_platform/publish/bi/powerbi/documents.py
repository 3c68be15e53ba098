"""The JSON files of a project. Each names the Microsoft schema that it follows."""

import json
from typing import Any

SCHEMA_HOME = "https://developer.microsoft.com/json-schemas/"
MODEL, REPORT = "DQ.SemanticModel", "DQ.Report"


def document(schema: str, **content: Any) -> str:
    return json.dumps({"$schema": f"{SCHEMA_HOME}fabric/{schema}/schema.json", **content}, indent=2) + "\n"
