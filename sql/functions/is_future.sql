-- Whether a record told of a time that had not come yet when it was loaded. Clocks may differ a little.
CREATE FUNCTION is_future(moment TIMESTAMP, loaded_at TIMESTAMP) RETURNS BOOLEAN
RETURN coalesce(moment > loaded_at + INTERVAL 15 MINUTE, false)
