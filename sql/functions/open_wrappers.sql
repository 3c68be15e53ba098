-- Some quotes and brackets hold a message, not a value. They become ❛, ❝ and ❨, so that what is inside is judged word by word.
CREATE FUNCTION open_wrappers(error_text STRING) RETURNS STRING
RETURN regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(
  error_text,
  -- ADF's 'Type=…,Message=…,', an exception's own message in Python, and the message of a driver.
  r'\x27(Type=[\w.\[\]]+,Message=|\[[\w ]+\] ?\[|\[Errno )|(\b(?:\w+Error\((?:\d+, |<[^<>]*>, )?|(?:[Mm]essage|[Rr]eason|failed for|following error|with the error):? ))\x27([A-Z<]\S* [a-z]|\[removed\]:? )',
  '$2❛$1$3'),
  r'(,)\x27(❛|["\s]|\z)|\x27(,Source=)|(failed with the following error: )\x27', '$1$4❛$2$3'),
  r'"(\[[\w ]+\] ?\[)|(\(\d{4,5}, b?|\w+Error\(|Error: |Operation failed: )"([A-Z]\S* [a-z]|\[removed\]:? )', '$2❝$1$3'),
  -- The fields in which services answer.
  r'(?i)["\x27](message|details?|error|error_?(?:message|description|code)|(?:status)?code|reason|status)["\x27]( ?:)', '❝$1❝$2'),
  r'(?i)((?:message|details?|error|description|reason)❝ ?: ?)["\x27]([a-z\[][^\s"\x27]* )', '$1❝$2'),
  -- A web address keeps its host.
  r'["\x27]([a-z]+://[^\s"\x27]*)["\x27]', '❛$1❛'),
  -- A remark in brackets, or named arguments.
  r'\(([A-Za-z_]+(?:=|: |Error\()|Caused by |[A-Za-z]+ [a-z]+ [a-z]+[ )]|(?:line|TID|position|[Cc]onnection|[Rr]ead|[Pp]ermission|[Aa]ccess) |\d{4,5}, b?[❛❝]|\x27\w{5}\x27, [❛❝]|[❛❝]|<)',
  '❨$1')
