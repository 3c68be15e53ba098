-- Whether a job run was started to run without end.
CREATE FUNCTION is_continuous_trigger(trigger_type STRING) RETURNS BOOLEAN
RETURN coalesce(trigger_type IN ('CONTINUOUS', 'CONTINUOUS_RESTART'), false)
