"""Validates the generated JSON against a copy of github.com/microsoft/json-schemas. It uses no network.

python -m dq_platform_tests.publish.bi.check_schemas FOLDER
"""

import json
import sys
from pathlib import Path

from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

from dq_platform.publish.bi.powerbi.documents import SCHEMA_HOME
from dq_platform_tests.publish.bi.origins import PROJECTS


def problems(documents, folder):
    def retrieve(address):
        return DRAFT7.create_resource(json.loads((folder / address.removeprefix(SCHEMA_HOME)).read_bytes()))

    for name, document in documents.items():
        validator = Draft7Validator({"$ref": document["$schema"]}, registry=Registry(retrieve=retrieve))
        for error in validator.iter_errors(document):
            yield f"{name}, at {error.json_path}: {error.message}"


def main(folder):
    files = PROJECTS["parquet"]
    documents = {name: json.loads(text) for name, text in files.items() if not name.endswith((".tmdl", ".qvs"))}
    if found := list(problems(documents, folder)):
        sys.exit("\n".join(found))
    print(f"{len(documents)} files follow their schemas.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
