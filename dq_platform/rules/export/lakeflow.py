"""Writes expectations as a Lakeflow pipeline needs them. The output imports nothing of this package."""

from dq_platform.formats.rendering import printable
from dq_platform.rules.expectations import Expectation
from dq_platform.rules.export.quarantine import Quarantine
from dq_platform.rules.quoting import identifier, table_name

_NOTICE = "Written by `dq-platform rules export`. Edit the rule registry, not this file."
_UPKEEP_NOTICE = "Run this daily, outside the pipeline: it enforces the quarantine's cap and retention."
_DECORATORS = {"Warn": "expect_all", "Drop": "expect_all_or_drop", "Fail": "expect_all_or_fail"}
_ON_VIOLATION = {"Warn": "", "Drop": " ON VIOLATION DROP ROW", "Fail": " ON VIOLATION FAIL UPDATE"}


def as_python(datasets: dict[str, list[Expectation]]) -> str:
    return f"# {_NOTICE}\n\n{_dictionaries(datasets)}"


def as_sql(datasets: dict[str, list[Expectation]]) -> str:
    lists = (f"-- {printable(name)}\n{_constraints(own)}\n" for name, own in datasets.items())
    return f"-- {_NOTICE}\n\n" + "\n".join(lists)


def quarantine_as_python(quarantine: Quarantine) -> str:
    dataset = quarantine.dataset
    decorators = "\n".join(f"@dp.{name}(RULES[{dataset!r}][{name!r}])" for name in _DECORATORS.values())
    columns = "".join(f"        {column!r},\n" for column in quarantine.columns)
    source = f"SparkSession.active().readStream.table({table_name(quarantine.source)!r})"
    return f"""\
# {_NOTICE}

from pyspark import pipelines as dp
from pyspark.sql import SparkSession

{_dictionaries({dataset: quarantine.expectations})}

def source_rows():
    return {source}


@dp.table(name={table_name(dataset)!r})
{decorators}
def valid_rows():
    return source_rows()


@dp.table(name={table_name(quarantine.name)!r})
def quarantined_rows():
    invalid = source_rows().where({quarantine.is_invalid!r})
    return invalid.selectExpr(
{columns}    )
"""


def quarantine_as_sql(quarantine: Quarantine) -> str:
    source, columns = f"STREAM({table_name(quarantine.source)})", ",\n  ".join(quarantine.columns)
    return f"""\
-- {_NOTICE}

CREATE OR REFRESH STREAMING TABLE {table_name(quarantine.dataset)} (
{_constraints(quarantine.expectations, indent="  ")}
) AS SELECT * FROM {source};

CREATE OR REFRESH STREAMING TABLE {table_name(quarantine.name)} AS SELECT
  {columns}
FROM {source}
WHERE {quarantine.is_invalid};
"""


def upkeep_as_sql(quarantine: Quarantine) -> str:
    return f"-- {_NOTICE}\n-- {_UPKEEP_NOTICE}\n\n{quarantine.upkeep};\n"


def _dictionaries(datasets: dict[str, list[Expectation]]) -> str:
    lines = ["RULES = {"]
    for dataset, own in datasets.items():
        lines.append(f"    {dataset!r}: {{")
        for action, decorator in _DECORATORS.items():
            entries = [
                f"            {each.name!r}: {each.condition!r},  # {printable(each.rule_id)}"
                for each in own
                if each.action == action
            ]
            lines += [f"        {decorator!r}: {{", *entries, "        },"]
        lines.append("    },")
    return "\n".join([*lines, "}\n"])


def _constraints(expectations: list[Expectation], indent: str = "") -> str:
    return ",\n".join(
        f"{indent}CONSTRAINT {identifier(each.name)} EXPECT ({each.condition}){_ON_VIOLATION[each.action]}"
        for each in expectations
    )
