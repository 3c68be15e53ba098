-- description: The ledger of messages. A message is stored before it is sent, and tried until it goes through.
-- grain: one row per message and route
-- key: notification_id
-- written_with: dq_incidents
CREATE TABLE dq_notifications (
  notification_id STRING COMMENT 'The message\'s id, which is the same on every try.',
  created_at TIMESTAMP COMMENT 'When the message was composed.',
  route STRING COMMENT 'The route from settings, or `log` for an incident that no route takes.',
  event STRING COMMENT 'opened, affected, passed, summary, escalated, reminder, closed or digest.',
  title STRING COMMENT 'The message\'s title.',
  status STRING COMMENT 'Pending, Failed (it will be tried again), Sent, or Cancelled (its route was removed).',
  attempts INT COMMENT 'How often it was tried.',
  last_error STRING COMMENT 'Why the last try failed.',
  next_attempt_at TIMESTAMP COMMENT 'When it is tried next; NULL once it is Sent or Cancelled.',
  sent_at TIMESTAMP COMMENT 'When the receiver accepted it.',
  notices ARRAY<STRING> COMMENT 'What it tells, each as <incident>/<round>/<event>. No route is told one twice.',
  kinds ARRAY<STRING> COMMENT 'The kinds whose sensors send it.',
  payload STRING COMMENT 'The message as JSON.',
  is_bulk BOOLEAN COMMENT 'Whether it tells of so many problems that a pager gets one page for all of them.'
)
