# Settings of dq_platform. Paths are relative to this file. Commented values are the defaults, or examples.

warehouse:
  engine: embedded
  path: lake

# Name at least one source. Each may be a list of several places.
sources:
  # adf_logs: {path: adf}          # any tree of ADF diagnostic logs
  # system_tables: {path: system}  # <table>.<ext> or <table>/, as JSON lines, CSV or Parquet
  # event_logs: {path: events}     # any tree of Lakeflow event-log exports

# Or live, in place of the paths above. `dq-platform doctor` tries the connections.
#   adf_logs: {account_url: "https://mylogs.blob.core.windows.net", managed_identity: true}
#   system_tables:
#     workspace: &prod {host: "https://adb-123.4.azuredatabricks.net", warehouse_id: abc123, token_env: DATABRICKS_TOKEN}
#   event_logs: {workspace: *prod, via: system_table}

# The rules with their owners and thresholds, as CSV, XLSX or YAML.
registry: rules.csv

# custom_sql: checks               # a folder of your own SQL files: tables and kinds of alert
# time_zone: UTC                   # defines a day, such as Europe/Berlin
# currency: USD                    # of the list prices
# include_debug_runs: false        # ADF's Sandbox runs

# schedule:
#   cycle_minutes: 15
#   upkeep_hour: 4

# A run's use case and table come from the ADF annotation `use_case:sales`, or from a job or pipeline tag.
# labels:
#   use_case: {key: domain}        # or annotation_position: 2, parameter: UseCase, user_property: UseCase
#   table_name: {parameter: TableName}

# Labels for runs that carry none. For each field, the first entry that matches wins.
# estate:
#   - match: {name: "pl_sales_*"}
#     use_case: sales
#   - match: {use_case: sales}
#     owner: Sales data team
#     severity: High
#   - match: {factory: "*-prod"}
#     environment: production
#   - match: {table: "erp.gl_*"}
#     owner: Finance data team

# For links to Databricks runs.
# workspace_urls:
#   1234567890123456: https://adb-1234567890123456.16.azuredatabricks.net

# With no route, alerts appear only in the run's log and the tables. Secrets come from environment variables.
# alerts:
#   routes:
#     - {name: data_team, channel: teams, secret_env: TEAMS_WEBHOOK_URL}
#     - {name: on_call, channel: pagerduty, secret_env: PAGERDUTY_KEY, match: {severity: Critical}, escalation: true}
#   limits: {drop_rate: 0.5%}
#   deadlines:
#     - {use_case: sales, by: "07:00"}
#     - {table: erp.invoices, by: "06:00"}
#   mute:
#     - {dataset: "*_quarantine"}

# retention_days: 730              # off by default: history is kept for ever
# cockpit: {path: cockpit.html}
# bi: {data: {path: bi_data}}      # keeps the star schema current as Parquet, for a scheduled refresh
