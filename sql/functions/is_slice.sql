-- A run of a tumbling-window or event trigger has data of its own, which no other run loads.
CREATE FUNCTION is_slice(trigger_type STRING) RETURNS BOOLEAN
RETURN coalesce(lower(trigger_type) RLIKE 'tumblingwindow|eventstrigger', false)
