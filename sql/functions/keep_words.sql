-- Unmarks what has the form of a word or of an identifier, unless it stands where a value or a person would.
-- German capitalizes its nouns. In other languages, a capital inside a sentence is the sign of a name.
CREATE FUNCTION keep_words(marked STRING, is_german BOOLEAN) RETURNS STRING
RETURN regexp_replace(regexp_replace(replace(regexp_replace(regexp_replace(regexp_replace(
  marked,
  -- Capitalized words in a row are taken for a name.
  r'⟦ ?(?:[OD][\x27’])?[A-ZÀ-ÞĀ-ɏЀ-Я][A-Za-zÀ-ӿ-]*⟧(?:(?:,| v[ao]n(?: de[rn])?| d[aei])? ⟦(?:[OD][\x27’])?[A-ZÀ-ÞĀ-ɏЀ-Я][A-Za-zÀ-ӿ-]*⟧){1,5}',
  '[removed]'),
  r'(?i)((?:^|[^a-z])(?:user|username|login|principal|owner|customer|client|patient|employee|member|person|contact|name|value|string|input|text|key|id|token|password|secret'
  || r'|mr\.?|mrs\.?|dr\.|für|von|benutzer|kunden?|wert|herrn?|frau|utilisateur|valeur|usuario|cliente|valor|utente|valore|gebruiker)(?::| is)? )⟦[^⟧]*⟧|(= ?)⟦ [^⟧]*⟧'
  || r'|⟦(?-i:[A-ZÀ-Þ][a-zß-ɏ]+)⟧( (?:has|is|was|does) )',
  '$1$2[removed]$3'),
  r'([^\s.:!?\]] |[,(❨] ?)⟦([A-ZÀ-ÞĀ-ɏΆ-ΫЀ-Я](?:[a-zß-ɏά-ώа-џ]+|[A-ZÀ-ÞЀ-Я]{3,})(?:-[A-Za-zÀ-ɏ]+)?⟧)', '$1⟦⟦$2'),
  '⟦⟦', CASE WHEN is_german THEN '⟦' ELSE '⟦ ' END),
  r'⟦((?:[A-ZÀ-ÞĀ-ɏΆ-ΫЀ-Я][a-zß-ɏά-ώа-џ]*|[A-ZÀ-ÞЀ-Я]+)(?:-[A-Za-zÀ-ɏ]+)?|[a-z_]+\.[a-z_]+|(?i:u?(?:int|float)(?:8|16|32|64)|utf-?(?:8|16)|base64|gen2|s3|varchar2|datetime2))⟧',
  '$1'),
  -- Classes, constants and the like: words that are joined as programmers do.
  r'⟦ ?((?:[A-Za-z][A-Za-z\d]*\.){0,9}(?:Py4J|[a-z]+)?(?:[A-Z]{1,6}[a-z]{2,}|Gen2|Id|To|In|Of|Is|No|On|Or|Be|By|Db){2,12}|(?:[a-z_][a-z\d_]*\.){1,9}[A-Z][A-Za-z]*'
  || r'|Py4JError|[a-z]+(?:[A-Z][a-z]{2,}|Id)|[A-Z]+(?:Error|Exception)|[A-Z]+_[A-Z_.]+|[a-z]+_[a-z_.]+|[a-z_]+\.[a-z_]+\.[a-z_.]+)⟧',
  '$1')
