-- An error text as it may be stored. Each literal in it is marked ⟦so⟧, those that are known to be safe lose their
-- marks again, and what is still marked goes. See docs/error-texts.md.
-- The patterns must mean the same to RE2 and to Java: no lookaround, no back-reference, and no group that repeats for
-- each character, since Java would recurse as often.
CREATE FUNCTION clean_error(error_text STRING, only_codes BOOLEAN) RETURNS STRING
RETURN CASE WHEN trim(error_text) <> '' THEN regexp_replace(error_codes_if(only_codes, first_words(
  without_marked(keep_words(
    keep_numbers(keep_names(keep_prose(mark_literals(open_wrappers(without_credentials(without_rows(
      -- A traceback ends with its cause, so its frames go before it is cut to length.
      first_words(without_source_lines(first_words(error_text, 20000)), 4000)
    ))))))),
    error_text RLIKE r'(?i)fehler|ungültig|fehlgeschlagen|überschritten| (?:nicht|für|wurde|kann|ist|und|keine?|das|dem|eine[mnrs]?|verletzt) '
  )),
  4000
)), r'^\z', '[removed]') END
