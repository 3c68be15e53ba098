-- description: Each mute, override, deadline and estate entry for a table matches a rule, table, pipeline or activity
--   that has run. One that does not is usually misspelt, and does nothing.
-- checks: dq_alerts
-- severity: warn
WITH selectors AS (
  SELECT entry.pattern, entry.value
  FROM (SELECT explode(from_json(:selectors, 'ARRAY<STRUCT<pattern STRING, value STRING>>')) AS entry)
),

loads AS (
  SELECT DISTINCT use_case, environment, step,
    load_name(pipeline_name, asset_id, factory) || coalesce(', table ' || subject_table, '') AS name, subject_table
  FROM (
    SELECT *, explode(array_append(coalesce(transform(steps, done -> done.name), array()), '')) AS step FROM run_work WHERE :selectors <> '[]'
  )
),

known AS (
  SELECT CAST(NULL AS STRING) AS rule_id, explode(array(use_case, mapped(:data_products, NULL, NULL, use_case, NULL))) AS data_product,
    name, subject_table AS table_name, environment, step
  FROM loads

  UNION
  SELECT NULL, product, explode(array(subject, load_name, root_name)), table_name, environment, step
  FROM (
    SELECT explode(array(data_product, use_case)) AS product, subject, load_name, root_name, table_name, environment, step
    FROM (
      SELECT DISTINCT own.data_product, own.use_case, own.subject, own.table_name, own.environment, coalesce(own.step_name, '') AS step,
        load_name(own.pipeline_name, own.asset_id, own.factory) AS load_name, load_name(root.pipeline_name, root.asset_id, root.factory) AS root_name
      FROM table_loads AS own
      LEFT JOIN etl_audit AS root ON root.run_key = own.root_key
      WHERE :selectors <> '[]'
    )
  )

  UNION
  SELECT result.rule_id, explode(array(result.data_product, run.use_case)), result.dataset_name, result.dataset_name,
    coalesce(result.environment, run.environment), ''
  FROM dq_expectation_result AS result
  LEFT JOIN etl_audit AS run ON run.run_id = result.run_id
  WHERE :selectors <> '[]'

  UNION
  SELECT NULL, explode(array(flow.data_product, run.use_case)), flow.dataset_name, flow.dataset_name,
    coalesce(flow.environment, run.environment), ''
  FROM alert_flow_runs AS flow
  LEFT JOIN etl_audit AS run ON run.run_id = flow.run_id
  WHERE :selectors <> '[]'
),

-- A finding counts too, since a kind of your own can have any subject.
matching AS (
  SELECT selectors.value
  FROM (
    SELECT pattern, value, min(kind) AS kind
    FROM selectors
    JOIN (SELECT explode(split(:kind_names, ' ')) AS kind) AS kinds ON kind LIKE substring_index(pattern, '\t', 1) ESCAPE '!'
    GROUP BY pattern, value
  ) AS selectors
  JOIN known
    ON lower(concat_ws('\t', selectors.kind, coalesce(rule_id, ''), coalesce(data_product, ''), coalesce(name, ''), coalesce(table_name, ''),
      coalesce(environment, ''), step))
    LIKE selectors.pattern ESCAPE '!'

  UNION
  SELECT selectors.value
  FROM selectors
  JOIN (SELECT DISTINCT kind, rule_id, data_product, explode(aliases) AS name, table_name, environment, activity_name FROM dq_findings) AS found
    ON lower(concat_ws('\t', kind, coalesce(rule_id, ''), coalesce(data_product, ''), name, coalesce(table_name, ''),
      coalesce(environment, ''), coalesce(activity_name, '')))
    LIKE selectors.pattern ESCAPE '!'
)

SELECT DISTINCT selectors.value || ' matches nothing that has run.' AS message
FROM selectors
LEFT ANTI JOIN matching ON matching.value = selectors.value
