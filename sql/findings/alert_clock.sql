-- description: Up to when each source is known to have told everything. Findings that time alone makes true count from
--   then. It moves only when one of them comes due, and stands still while its source's logs are out of reach.
-- grain: one row per source
-- storage: plumbing
-- key: waits_for
-- written_with: source_health, kind_findings
CREATE TABLE alert_clock (
  waits_for STRING,
  known_until TIMESTAMP COMMENT 'The time of the check, less the source\'s usual delay.'
)
