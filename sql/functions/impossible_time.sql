-- Why a record is rejected for the latest of its times, if it is.
CREATE FUNCTION impossible_time(latest TIMESTAMP, loaded_at TIMESTAMP) RETURNS STRING
RETURN CASE WHEN latest > loaded_at + INTERVAL 366 DAY THEN 'it has an impossible time, over a year ahead' END
