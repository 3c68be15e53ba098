-- Replaces what is still marked, and gives the wrappers back their quotes and brackets.
CREATE FUNCTION without_marked(marked STRING) RETURNS STRING
RETURN translate(regexp_replace(regexp_replace(
  marked,
  r'⟦[^⟧]*⟧|\[removed\]', '⟧'),
  -- Neighbours become one.
  r'⟧(?:[⟧ ,:]*⟧)?', '[removed]'
), '❛❝❨', '\'"(')
