-- Drops the code that tracebacks and parsers echo, and all frames but Python's last.
CREATE FUNCTION without_source_lines(error_text STRING) RETURNS STRING
RETURN regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(regexp_replace(
  -- The characters that later steps use as marks, and unusual spaces.
  translate(error_text, '⟦⟧❛❝❨\u00A0\u202F', '[]\'"(  '),
  -- Colours, control characters, and the escapes of a text that was JSON once.
  r'\x1B\[[\d;]*m|[\x00-\x08\x0B-\x1F]|\\+(["\x27])', '$1'),
  r'(?:\\+r)?\\+n(?:\\+t|([ A-Z=\[\n-]))|\\+r\\+n', '\n$1'),
  -- Python indents the source below each frame.
  r'(File "[^"\n]*", line \d+[^\n]*)(?:\n {3,}[^\n]*){1,30}', '$1'),
  r'(?:\n *File "[^\n]*){1,99}(\n *File ")', '$1'),
  -- Notebooks number their lines, Java and .NET begin a frame with `at`, and PostgreSQL points at its statement.
  r'\n(?:-*> *\d+ | +\d+(?: |\b)|File [^\s"]+:\d+|Cell In|[ \t]*at [\w$.<>/`]+\(|[ \t]*\.\.\. \d+ more|LINE \d+:|[ \t]*[-~]*\^)[^\n]*', ''),
  r'[ \t]*\n\s*\n', '\n')
