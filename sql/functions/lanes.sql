-- A later run recovers a failure only if they share a lane. A lane is a group of reruns, the runs under one root
-- subject, or any run at all. A slice and a rerun are only in their groups.
CREATE FUNCTION lanes(root_group STRING, trigger_group STRING, own_group STRING, root_subject STRING, is_any BOOLEAN)
RETURNS ARRAY<STRING>
RETURN sort_array(array_distinct(array_compact(array(
  'group ' || root_group, 'group ' || trigger_group, 'group ' || own_group, 'under ' || root_subject, CASE WHEN is_any THEN 'any' END
))))
