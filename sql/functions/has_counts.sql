-- Whether a flow's event reports on a batch of rows.
CREATE FUNCTION has_counts(
  expectation_counts ARRAY<STRUCT<name STRING, dataset STRING, passed_records BIGINT, failed_records BIGINT>>,
  rows_output BIGINT, rows_upserted BIGINT, rows_deleted BIGINT, rows_dropped BIGINT
) RETURNS BOOLEAN
RETURN expectation_counts IS NOT NULL OR coalesce(rows_output, rows_upserted, rows_deleted, rows_dropped) IS NOT NULL
