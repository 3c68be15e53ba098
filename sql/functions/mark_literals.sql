-- Marks everything but punctuation and what is plainly prose. A quote or bracket that never closes runs to the end.
CREATE FUNCTION mark_literals(error_text STRING) RETURNS STRING
RETURN replace(regexp_replace(
  error_text,
  -- 1: what needs no mark. Words in lower case, and apostrophes.
  r'(?s)([a-z]{1,20} |[A-Za-z]+[\x27’](?:t|s|re|ll|ve)\b|(?:[ldnscjLD]|qu|dell|nell|all)[\x27’][aeiouhéèêà]'
  -- Run pages, and folders in storage.
  || r'|https://[\w.-]+\.(?:azuredatabricks\.net|databricks\.com)/?(?:\?o=\d+)?[#/]{1,2}(?:jobs?/\d+/runs?/\d+|(?:joblist/)?pipelines/[\da-f-]{36}/updates/[\da-f-]{36})(?:\?o=\d+)?'
  || r'|https://adf\.azure\.com/(?:[a-z-]+/)?monitoring/pipelineruns/[\da-f-]{36}(?:\?factory=(?:/|%2F)subscriptions[\w/%.-]*\w)?'
  || r'|(?:abfss?|wasbs?|s3a?|gs|adl|hdfs)://[\w@./*-]*[\w/*]'
  -- What leads into a message, and the ends of wrappers.
  || r'|Message=|[A-Za-z.]*(?:Exception|Error|Message|Code|Id|TNS):|[A-Z]+_[A-Z_]+:|</?(?:Error|Code|Message|title|h1)>'
  || r'|["\x27](?:[})\]]|, ?❝|, \d{3}, |\z)|\{\s*❝)'
  -- 2 and 3: the host of a web address and the rest of it.
  || r'|([a-z][a-z\d+:]*://(?:\[removed\]@)?[\w.-]*\w(?::\d{1,5}\b)?)([^\s❛❝]*[^\s❛❝.,)])?'
  -- 4 and 5: the value after an equals sign.
  || r'|(= ?)([^\s"\x27`;,=❛❝❨(\[{<](?:[^\n;,=]*;|[^\s;,)❛❝]*(?: [A-ZÀ-Þ\d][^\s;,=)❛❝]*){0,9}))'
  -- 6 and 7: a quoted text, which may hold quotes of its own (O'Neil), and the character that shows its end.
  || r'|((?:\x27\[\x27.*?\]\x27|[NbuU]?\x27(?:[^\x27]* \x27\w[^\x27]*\x27){0,3}.*?\x27(?:[^\x27❛\n]*\w\x27){0,3}'
  || r'|"(?:[^"]* "\w[^"]*"){0,3}.*?"(?:\."[^"]*"){0,3}(?:\["[^"]*":\d+\])?|[‘‚].*?[’‘]))([^\w"\x27À-ӿ(\[{]|"[),}]|\z)'
  -- 8: other quotes, brackets and tags,
  || r'|(["\x27‘‚].*|`[^`]*`?(?:\.`[^`]*`){0,3}|[«»][^«»]*[«»]?|[‹›][^‹›]*[‹›]?|[„“”][^“”]*[“”]?|[「『][^」』]*[」』]?|[（【][^）】]*[）】]?'
  || r'|\((?:[^()]*\([^()]*\)){0,9}[^()]*\)|\[(?:[^\[\]]*\[[^\[\]]*\]){0,9}[^\[\]]*\](?:\.\[[^\[\]]*\]){0,3}|\{(?:[^{}❝]*\{[^{}❝]*\}){0,9}[^{}❝]*(?:\}|\z)|[(\[].*'
  || r'|<\w[^<>]*>[^<>]*</[\w:]+>|<[\w/?][^<>]*>'
  -- and any other word. Chinese, Japanese and Korean are prose.
  || r'|(?:[OD][\x27’])?[^\s"\x27`()\[\]{}<>,;=❛❝❨«»‹›„“”‘’‚\x{3000}-\x{9FFF}\x{AC00}-\x{D7AF}！-／：-？]*'
  || r'[^\s"\x27`()\[\]{}<>,;=❛❝❨«»‹›„“”‘’‚\x{3000}-\x{9FFF}\x{AC00}-\x{D7AF}！-／：-？.:!?-](?:[\x27’]s\b)?)',
  '$1$2$4⟦$3$5$6$8⟧$7'
), '⟦⟧', '')
