-- An error text that is safe to store. It is cut first, so every pattern also ends at the end of the text.
-- A word that the cut splits goes too: half a URL or an address is no longer known by its form.
CREATE FUNCTION clean_error(error_text STRING, only_codes BOOLEAN) RETURNS STRING
RETURN without_credentials(without_rows(
  CASE WHEN length(error_text) > 4000 THEN regexp_replace(left(error_text, 4000), '\\s\\S*$', '') ELSE nullif(trim(error_text), '') END
))
