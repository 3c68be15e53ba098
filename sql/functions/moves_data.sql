-- False for the ADF activities that only look, call out or steer. Any other type may move data.
CREATE FUNCTION moves_data(activity_type STRING) RETURNS BOOLEAN
RETURN coalesce(activity_type NOT IN (
  'GetMetadata', 'Lookup', 'Validation', 'WebActivity', 'WebHook', 'Delete', 'SetVariable', 'AppendVariable', 'Filter', 'Wait',
  'Fail', 'IfCondition', 'Switch', 'ForEach', 'Until'
), true)
