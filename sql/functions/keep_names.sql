-- Unmarks the names of objects, which are known by the word before or after them, or by their form.
CREATE FUNCTION keep_names(marked STRING) RETURNS STRING
RETURN regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(
  marked,
  -- ADF does not quote the name of an activity.
  r'(⟦?Operation⟧? on target )⟦?([\wÀ-ɏ-]+)⟧?(?:( )⟦?([\wÀ-ɏ-]+)⟧?)??(?:( )⟦?([\wÀ-ɏ-]+)⟧?)??(?:( [\wÀ-ɏ -]*?)⟦?([\wÀ-ɏ-]+)⟧?)?? failed',
  '$1$2$3$4$5$6$7$8 failed'),
  r'(Violated expectations?: )⟦([^⟧\n]*)⟧', '$1$2'),
  -- The kind of object may be marked itself, so it loses its marks first.
  r'(?i)⟦(' || object_words() || r')⟧', '$1'),
  r'(?i)((?:^|[^a-z])(?:' || object_words() || r')(?: ?name| not found| does not exist| named)?(?: ?[:=])? ?)'
  || r'⟦ ?([`"\x27«»„“‘「\[(] ?[@#/]?[\w.$#/\\:*`"\[\] À-ӿ\x{3040}-\x{9FFF}-]+[`"\x27«»“”’」\])]|[/a-zÀ-ӿ_][\w.$/\\À-ӿ-]*)⟧',
  '$1$2'),
  r'⟦([`"\x27][\w.À-ɏ -]+[`"\x27])⟧( (?:column|table|activity|pipeline|dataset|constraint|object has no|side)\b|: invalid identifier)|⟦(\([a-z_, ]+\))⟧(=)'
  || r'|((?i:column) )⟦(\d+)⟧( )⟦([(\[]\w+[)\]])⟧',
  '$1$2$3$4$5$6$7$8'),
  r'(KeyError: |for key )⟦(\x27(?:[a-z]+[_.][A-Za-z_.]+|PRIMARY)\x27)⟧', '$1$2'),
  -- Files, and folders in storage.
  r'⟦ ?(["\x27]?(?:(?:dbfs:|file:|[A-Z]:)?[\w./\\*À-ɏ-]+\.(?i:csv|tsv|txt|jsonl?|xml|parquet|avro|orc|xlsx?|gz|zip|py|jar|whl|sql|ya?ml)'
  || r'|(?:dbfs:|/mnt|/Volumes|/Workspace|/dbfs)/[\w./*-]*|"<[\w-]+>")["\x27]?)⟧',
  '$1'),
  -- Quoted parts of a name, Spark's suggestions, settings and types, and hosts.
  r'⟦ ?((?:[`"\[]\w+[`"\]]\.){1,3}[`"\[]\w+[`"\]]|\[`[\w`., ]+`\]|\(["A-Z_]+\."[\w".]+\)'
  || r'|["\x27`]?(?:spark|delta|pipelines|cloudFiles)\.[A-Za-z.]+["\x27`]?|["\x27](?i:string|(?:big|small|tiny)?int|integer|double|float|boolean|date|timestamp|decimal\(\d+, ?\d+\)|str|NoneType)["\x27]'
  || r'|["\x27]?(?:tcp:)?[a-z\d-]+\.[a-z\d.-]+\.(?:com|net|org|io|local|internal)(?::\d{1,5})?["\x27]?)⟧',
  '$1')
