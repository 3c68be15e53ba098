-- Unmarks words in lower case, and the capitalized words that errors are made of. Other capitalized words could be a
-- person's name, and wait for `keep_words`. A space after the opening mark says that a word stands where a value would.
CREATE FUNCTION keep_prose(marked STRING) RETURNS STRING
RETURN regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(
  marked,
  -- What no later step may take for a name: the path of a web address,
  r'(://[^\s⟦]*)⟦[^⟧]*⟧|((?i:url|uri|endpoint|GET|POST|PUT|PATCH|DELETE)⟧?:? )⟦/[^⟧]*⟧', '$1$2/[removed]'),
  -- an IP address, a date with its month in words, and the fields of a delimited line.
  r'⟦["\x27]?\d+\.\d+\.\d+\.\d+["\x27]?⟧|⟦\d\d?⟧\.? (?:de )?⟦?[A-Za-zÀ-ÿ]+⟧? (?:de )?⟦\d{4}⟧|⟦[^⟧]*⟧(?:[,;]+⟦[^⟧]*⟧){2,20}',
  '[removed]'),
  r'(= ?⟦[^⟧]*?)([;.:])⟧', '$1⟧$2'),
  -- The places of a value: after an equals sign, alone after a colon, and after a word for a person.
  r'(= ?⟦)|(: ⟦)([^\s"\x27⟧]*⟧\.*(?:[\n"\x27❛,;]|\z))', '$1$2 $3'),
  r'((?i:user|username|login|customer)⟧? )([a-z]{3,}) ', '$1⟦ $2⟧ '),
  r'((?:Message|[❛,]⟦?(?:Type|Source)|ErrorCode)⟧?=⟦) ', '$1'),
  r'⟦ ?((?i:' || error_words() || r'))⟧', '$1'),
  r'⟦([a-zß-ɏά-ώа-џ]+(?:[-/][a-zß-ɏ]+|-[A-Z][a-zß-ɏ]+)?|e\.g|i\.e|[^\w⟧\x{80}-\x{10FFFF}]+)⟧', '$1')
