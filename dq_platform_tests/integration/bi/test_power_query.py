"""Microsoft's own parser accepts the generated M. `.ci/install-tools` installs it."""

import json
import subprocess
from pathlib import Path

from dq_platform_tests.publish.bi.origins import PROJECTS, STAR, power_queries

PARSER = Path(__file__).parents[3] / ".tools/powerquery/node_modules/@microsoft/powerquery-parser"
SCRIPT = """
const { DefaultSettings, TaskUtils } = require(process.argv[1]);
(async () => {
  for (const [name, text] of Object.entries(JSON.parse(require("fs").readFileSync(0, "utf8")))) {
    if (!TaskUtils.isOk(await TaskUtils.tryLexParse(DefaultSettings, text))) console.log(name);
  }
})();
"""


def test_every_query_parses_and_a_broken_one_does_not():
    queries = {f"{origin}/{name}": m for origin, files in PROJECTS.items() for name, m in power_queries(files).items()}
    given = json.dumps(queries | {"broken": "let a = 1, in a"})

    refused = subprocess.check_output(["node", "-e", SCRIPT, PARSER], input=given, text=True)

    assert len(queries) > len(PROJECTS) * len(STAR.modelled)
    assert refused.split() == ["broken"]
