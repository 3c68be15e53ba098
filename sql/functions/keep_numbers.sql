-- Unmarks codes, and the numbers that say where, how many or how long.
CREATE FUNCTION keep_numbers(marked STRING) RETURNS STRING
RETURN regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(
  marked,
  r'⟦ ?(' || vendor_code() || r'|\[[A-Z]+\d?_[A-Z_.\d]+\]|\[(?:Errno|WinError) -?\d+\]|\[(?:\d\d|HY|IM)[\dA-Z]{3}\]|\[SSL: [A-Z_]+\]'
  || r'|\[(?:Microsoft|Oracle|Snowflake|Simba|IBM|DataDirect|unixODBC|ODBC|SQL Server|Driver Manager|Databricks)[\w ]*\]'
  || r'|\((?:[a-z\d_]+\.){0,4}[A-Z][A-Za-z]+(?:Error|Exception|Violation|Found|Denied|Exists|Failure)\)|\(s\)|(?:2[23]|42)P\d\d)⟧',
  '$1'),
  -- Snowflake's code and state, an HTTP status, and the number that a driver puts first.
  r'⟦(\d{6})⟧( )⟦(\(\w{5}\))⟧|(^|(?:returned|with|got|received|answered|response|error:|Error:) )⟦ ?([45]\d\d|\([45]\d\d\))⟧|(❨)⟦(\d{4,5}|\x27\w{5}\x27)⟧',
  '$1$2$3$4$5$6$7'),
  r'(?i)⟦(msg|level|zeile|ligne|línea|position|errno|errorcode|statuscode|sqlcode|sqlerrornumber|hresult|tid|attempt|precision|scale|length|(?:run|job|request|activity|clientconnection) ?id)⟧',
  '$1'),
  r'(?i)(\b(?:line|row|row number|column|position|pos|char|character|offset|index|zeile|ligne|línea|msg|level|state|class|errno|error|fehler|erreur|status|https?|port|base'
  || r'|task|stage|tid|attempt|precision|scale|length|limit|size|timeout|expected|saw|with code|columns, got|count|actual|maximum|(?:error|status|exit|return|response|sql) ?code|(?:error|sqlerror) ?number)(?: ?[:=])? ?)'
  || r'⟦ ?(-?\d{1,7}(?:\.\d)?|\(\d{1,4}\))⟧|(,Number=|(?i:char|varchar2?|varying|decimal|numeric|number))⟦ ?(-?\d{1,5}|\(\d\d?\d?\d?(?:, ?\d\d?)?\))⟧',
  '$1$2$3$4'),
  r'(?i)((?:(?:error|status)[ _]?code|❝code|❝status|❝error|status-|sqlstate|error state)[❝⟧]?(?: ?[:=-])? ?)⟦ ?(["\x27]?(?:[a-z_.-]+|-?\d{1,10}|\d\w{4}|(?:HY|P0|XX)\w{3})["\x27]?)⟧'
  || r'|(\b(?:run|job|update|request|activity|correlation|clientconnection)(?: ?id)?(?: ?[:=])? ?)⟦ ?(\x27?[\da-f]{8}-[\da-f-]{27}\x27?)⟧',
  '$1$2$3$4'),
  r'⟦(\d{1,12}(?:\.\d+)?)⟧( ⟦?(?:ms|(?:milli)?seconds?|minutes?|hours?|times|attempts|retries|rows?|records|columns|fields|files|tasks|characters|bytes|[KMGT]i?B|Sekunden|Zeilen)\b)'
  || r'|⟦([45]\d\d|\([45]\d\d\))⟧( (?:Client|Server|Bad|Unauthorized|Forbidden|Not|Conflict|Too|Internal|Service|Gateway)\b)',
  '$1$2$3$4')
