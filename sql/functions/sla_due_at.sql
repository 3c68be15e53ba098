-- When an incident must be acknowledged: its severity's minutes after its owner was told, or after a later snooze ends.
CREATE FUNCTION sla_due_at(notified_at TIMESTAMP, snoozed_until TIMESTAMP, severity STRING, sla_minutes STRING) RETURNS TIMESTAMP
RETURN CASE WHEN notified_at IS NOT NULL THEN
  timestamp_millis(
    unix_millis(greatest(notified_at, snoozed_until)) + CAST(round(CAST(named_value(sla_minutes, severity) AS DOUBLE) * 60000) AS BIGINT)
  )
END
