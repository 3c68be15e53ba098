-- How a load went, from the statuses of its steps. A skipped step beside one that succeeded spoils nothing.
CREATE FUNCTION worst_status(status STRING) RETURNS STRING
RETURN min_by(status, array_position(array('Failed', 'Running', 'Queued', 'Cancelled', 'Unknown', 'Succeeded', 'Skipped'), status))
