"""`rules check` as an asset check. It blocks nothing."""

from datetime import UTC, datetime

import dagster as dg

from dq_platform.defs.resources import Lake
from dq_platform.errors import UserError

_SHOWN = 50


def registry_check(lake: Lake) -> dg.AssetChecksDefinition:
    @dg.asset_check(asset=lake.key("dq_expectation_result"), blocking=False)
    def registry_matches_pipelines(context: dg.AssetCheckExecutionContext, dq_lake: Lake) -> dg.AssetCheckResult:
        """Each rule has an owner and a predicate that Lakeflow takes, and the registry says what the logs say."""
        from dq_platform.formats.rendering import escape_markdown
        from dq_platform.rules.standing_check import standing_problems

        with dq_lake.writing(context.log) as (warehouse, _):
            try:
                problems = standing_problems(warehouse, datetime.now(UTC))
            except UserError as error:
                return _result(1, str(error))
        errors = sum(problem.level == "error" for problem in problems)
        lines = (
            f"{each.rule_id} ({each.dataset}, {each.expectation_name}): {each.message}" for each in problems[:_SHOWN]
        )
        first = "\n".join(f"- {escape_markdown(line)}" for line in lines)
        return _result(errors, f"Errors in the rule registry: {errors:,}. See `dq-platform rules check`.", first)

    return registry_matches_pipelines


def _result(errors: int, description: str, first: str = "") -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        passed=not errors,
        severity=dg.AssetCheckSeverity.WARN,
        description=description,
        metadata={"count": errors} | ({"first": dg.MetadataValue.md(first)} if first else {}),
    )
