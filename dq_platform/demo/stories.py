"""What a newcomer can find in the demo. The plots in estate.yaml make it happen."""

from typing import NamedTuple


class Story(NamedTuple):
    title: str
    look_for: str
    query: str


STORIES = (
    Story(
        "A warning rate creeps up",
        "The share of invalid e-mail addresses in customers rises night after night, and passes its 3 % threshold.",
        "SELECT executed_at, rows_tested, rows_failed, failure_rate FROM dq_test_history"
        " WHERE rule_id = 'DQ-102' ORDER BY executed_at DESC LIMIT 8",
    ),
    Story(
        "A Fail rule stops a flow",
        "An invoice without a currency stops its flow, and fails the update, two jobs and the ADF run above it.",
        "SELECT started_at, source, pipeline_name, status FROM etl_audit"
        " WHERE use_case = 'finance' AND status = 'Failed' ORDER BY started_at DESC LIMIT 4",
    ),
    Story(
        "A copy fails, and a rerun mends it",
        "The sales load cannot reach its database, and succeeds hours later in the same rerun group.",
        "SELECT started_at, status, rerun_group_id FROM adf_pipeline_runs"
        " WHERE pipeline_name = 'pl_sales_master' ORDER BY started_at DESC LIMIT 7",
    ),
    Story(
        "A load is late",
        "The hourly inventory load has not started for hours, as happened before, and nothing has failed.",
        "SELECT started_at, next_start FROM (SELECT started_at, lead(started_at) OVER (ORDER BY started_at) AS"
        " next_start FROM end_to_end_runs WHERE use_case = 'inventory') AS runs"
        " WHERE coalesce(next_start, current_timestamp) > started_at + INTERVAL 2 HOURS ORDER BY started_at DESC",
    ),
    Story(
        "A green load brings a third of the rows",
        "Last night's sales load succeeded and broke no rule, but copied a third of the rows of a week before.",
        "SELECT started_at, status, rows_copied FROM etl_audit"
        " WHERE pipeline_name = 'pl_sales_load_order_lines' ORDER BY started_at DESC LIMIT 8",
    ),
    Story(
        "One rule fails in two data products",
        "A new country code makes the same rule drop rows in both Customer 360 and Sales.",
        "SELECT executed_at, data_product, rows_failed, failure_rate FROM dq_test_history"
        " WHERE rule_id = 'DQ-001' ORDER BY failure_rate DESC LIMIT 4",
    ),
    Story(
        "A slow run costs more",
        "About a week ago, the sales load cost three times its usual amount for the usual rows.",
        "SELECT started_at, ended_at, rows_copied, list_cost FROM end_to_end_runs"
        " WHERE use_case = 'sales' AND list_cost IS NOT NULL ORDER BY list_cost DESC LIMIT 4",
    ),
    Story(
        "One table of fifty is no longer loaded",
        "The ERP pipeline succeeds every night, but for four nights its ForEach has left out the exchange rates.",
        "SELECT table_name, max(started_at) AS last_copied_at FROM adf_activity_runs"
        " WHERE table_name LIKE 'erp.%' GROUP BY table_name ORDER BY last_copied_at LIMIT 3",
    ),
    Story(
        "One table of fifty comes empty",
        "For two nights the supplier prices have had no rows, which the pipeline's total of 5.7 million hides.",
        "SELECT started_at, status, rows_copied FROM adf_activity_runs"
        " WHERE table_name = 'erp.supplier_prices' ORDER BY started_at DESC LIMIT 4",
    ),
    Story(
        "A copy fails in dev only",
        "A new column mapping breaks the copy of the suppliers in dev. The same table in production is still Good.",
        "SELECT started_at, factory, status FROM adf_activity_runs"
        " WHERE table_name = 'erp.suppliers' ORDER BY started_at DESC LIMIT 4",
    ),
)
