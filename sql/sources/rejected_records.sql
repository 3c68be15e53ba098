-- description: The records that could not be read, and why. Their content is not stored, since it may hold secrets.
-- grain: one row per rejected record
-- key: source, file, position
-- columns:
--   source: adf_logs, system_tables or event_logs.
--   file STRING: The file or table that holds the record.
--   position BIGINT: The line in a file of JSON lines; otherwise the number of the record, from 1.
--   reason STRING: Why the record could not be read.
--   rejected_at TIMESTAMP: When a load first met the record.
SELECT source, file, position, max(reason) AS reason, min(loaded_at) AS rejected_at
FROM raw_rejected_records
GROUP BY source, file, position
