-- Reduces a cleaned error text to its error codes and classes.
CREATE FUNCTION error_codes_if(only_codes BOOLEAN, error_text STRING) RETURNS STRING
RETURN CASE WHEN only_codes THEN
  array_join(array_sort(array_distinct(regexp_extract_all(
    error_text,
    r'\b(?:ErrorCode=\w+|Number=-?\d+|(?i:SQLSTATE|SQLCODE|Msg|Errno|HTTP|error|(?:error|status|exit) ?(?:code|status))[:= ]+-?\d\w*'
    || r'|Exception|[A-Z]\w*(?:Exception|Error|_ERROR|_EXCEPTION|_EXCEEDED|_FAILED|_FAILURE|_DENIED)|' || vendor_code() || r')\b'
    || r'|\[[A-Z]+\d?_[A-Z_.\d]+\]|\b\d{6} \(\w{5}\)|\b[45]\d\d (?:Client|Server) Error|\([45]\d\d\)',
    0
  ))), ', ')
ELSE error_text END
