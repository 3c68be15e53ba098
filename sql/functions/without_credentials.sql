-- A password can look like prose, and can hold spaces, quotes and brackets. So it goes by what stands before it.
CREATE FUNCTION without_credentials(error_text STRING) RETURNS STRING
RETURN regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(
  error_text,
  -- The user part of a URL. `container@account` in a storage URL is none.
  r'(?i)(://)[^\s/:@]*:\S*@|((?:https?|ftps?|ssh)://)[^\s/]*@',
  '$1$2[removed]@'),
  -- A named secret, in a connection string, a header or JSON.
  r'(?i)((?:pass(?:word|wd|wort|phrase)|pwd|kennwort|mot de passe|contraseña|senha|wachtwoord|secret|token|credentials?|authorization|cookie'
  || r'|(?:api|account|access|private|secret|subscription|functions|shared|storage|master|principal|client)[ _.-]?key)["\x27]? ?[=:] *)'
  || r'(?:"[^\n]*?"([\s,;}]|\z)|\x27[^\n]*?\x27([\s,;}]|\z)|\{[^\n]*?\}(;|\z)|\[removed\]([\s,}])|[^;\n]+)',
  '$1[removed]$2$3$4$5'),
  -- A secret after a keyword or an option.
  r'(\b(?:[Bb]earer|IDENTIFIED BY|identified by)|\s--?(?:p|P|u|pass\w*|pwd|token|secret|user\w*|[\w-]*key)) +(?:"[^"]*"?|\x27[^\x27]*\x27?|\S*[^\s"\x27])',
  '$1 [removed]'),
  r'(?s)-----BEGIN .*',
  '[removed]'),
  -- A home folder is named after a person.
  r'([/\\](?:Users|home|Repos)[/\\])[^\s/\\"\x27]+',
  '$1_')
