-- Cuts out the rows and statements that errors quote. They can hold anything, so no mark could be trusted to end them.
CREATE FUNCTION without_rows(error_text STRING) RETURNS STRING
RETURN regexp_replace(regexp_replace(regexp_replace(
  error_text,
  r'(?is)('
  || r'\b(?:input|output|raw|bad|invalid|violating|offending|failing|failed|malformed|corrupt|rejected|duplicate|sample) ?(?:data|records?|rows?|line)\s*(?:[:=]|contains)'
  || r'|\b(?:record parsing|parsed content|row values|with values|row data|record|payload|parameters|arguments|bind values|statement|query|sql)\s*:'
  || r'|Zeile enthält|ligne en échec contient|fila que falla contiene|riga in errore contiene|linha que falhou contém'
  || r'|\bCOPY [\w.]+, line \d+:|== SQL\b|\bfailed on sql\b'
  || r').+|(\b(?:records?|rows?|data|values)\s*[:=]?)\s*["\x27]?(?:\{|\[[^r]).*',
  '$1$2 [removed]'),
  -- A key, up to the end of SQL Server's sentence, or else to the last bracket.
  r'(?s)(key value is )\(.*?\)(\.(?:\nThe statement|\x27?,Source=|,\}))|(key value is |\)=)\(.*\)|(key value is |\)=)\(.*',
  '$1$3$4[removed]$2'),
  -- A value in lower case, which would pass for prose.
  r'((?i:value|string|string format|(?:first|last|full|user) ?name|customer|address): )[a-zß-ɏ][^\n;,"\x27]*',
  '$1[removed]')
