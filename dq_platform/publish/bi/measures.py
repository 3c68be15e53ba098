"""The measures, each declared once and written as DAX and as a Qlik expression, so that the two cannot drift apart."""

from dataclasses import dataclass
from typing import Literal

EXPECTATIONS, FLOWS, RUNS, INCIDENTS = "bi_fact_expectation", "bi_fact_flow", "bi_fact_run", "bi_fact_incident"
TABLES = "bi_fact_table_status"
VERDICTS = ("Bad", "Unknown", "Warning", "Good")
WHOLE, TENTHS, MONEY, PERCENT = "#,##0", "#,##0.0", "#,##0.00", "0.00%"


@dataclass(frozen=True)
class Measure:
    """`function` of a fact's `column`, on the rows `where` a column has a value, over a number or another column's.

    It is unknown if any row has the flag `unknown_if`.
    """

    name: str
    description: str
    fact: str
    function: Literal["sum", "average", "count", "distinct"]
    column: str
    where: tuple[str, str | bool] | None = None
    over: str | int | None = None
    unknown_if: str | None = None
    format: str = WHOLE


MEASURES = (
    Measure(
        "Failure Rate", "Failed rows over tested rows, so that a large run weighs more than a small one.",
        EXPECTATIONS, "sum", "rows_failed", over="rows_tested", format=PERCENT,
    ),
    Measure("Rows Tested", "The rows tested, once for each expectation.", EXPECTATIONS, "sum", "rows_tested"),
    Measure("Rows Failed", "The rows that failed, once for each expectation.", EXPECTATIONS, "sum", "rows_failed"),
    Measure(
        "Warning Rules", "The distinct Warn rules that failed on any row.",
        EXPECTATIONS, "distinct", "rule_key", where=("quality_status", "Warning"),
    ),
    Measure(
        "Failed Expectations", "The times that a Fail rule stopped its flow.",
        EXPECTATIONS, "count", "quality_status", where=("quality_status", "Failed Early"),
    ),
    Measure(
        "Results Over Threshold", "The measured results above their threshold.",
        EXPECTATIONS, "count", "quality_status", where=("is_over_threshold", True),
    ),
    Measure("Dropped Rows", "The rows that Drop rules removed, each counted once.", FLOWS, "sum", "rows_dropped"),
    Measure("Rows Written", "The rows that flows wrote, upserted or deleted.", FLOWS, "sum", "rows_written"),
    Measure("Runs", "The ADF pipeline runs, job runs and updates.", RUNS, "count", "status"),
    Measure("Failed Runs", "The runs that failed.", RUNS, "count", "status", where=("status", "Failed")),
    Measure(
        "Runtime Minutes", "The runtime of root runs, which includes that of their children.",
        RUNS, "sum", "duration_seconds", where=("is_root", True), over=60, format=TENTHS,
    ),
    Measure(
        "Average Runtime Minutes", "The mean runtime of the runs that have ended.",
        RUNS, "average", "duration_seconds", over=60, format=TENTHS,
    ),
    Measure("Rows Copied", "The rows that ADF copied.", RUNS, "sum", "rows_copied"),
    Measure(
        "List Cost", "The Databricks cost at list prices; unknown if some of the usage has no price.",
        RUNS, "sum", "list_cost", unknown_if="has_unpriced_usage", format=MONEY,
    ),
    Measure(
        "Open Incidents", "The problems that are Open or Acknowledged. A leader and its consequences count as one.",
        INCIDENTS, "distinct", "problem_id", where=("is_open", True),
    ),
    Measure(
        "SLA Breaches", "The problems that escalated because no one acknowledged them in time.",
        INCIDENTS, "distinct", "problem_id", where=("has_breached_sla", True),
    ),
    Measure(
        "Hours to Acknowledge", "The mean time to acknowledge the leader of a problem.",
        INCIDENTS, "average", "minutes_to_acknowledge", where=("leads_problem", True), over=60, format=TENTHS,
    ),
    Measure(
        "Hours to Resolve", "The mean time from first finding to resolution, for the leaders of problems.",
        INCIDENTS, "average", "minutes_to_resolve", where=("leads_problem", True), over=60, format=TENTHS,
    ),
    *(
        Measure(
            f"{verdict} Tables", f"The tables that were {verdict} at the last cycle, once for each environment.",
            TABLES, "count", "verdict", where=("verdict", verdict),
        )
        for verdict in VERDICTS
    ),
)  # fmt: skip
