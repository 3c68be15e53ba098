-- A word that the cut would split goes too: half an address is no longer known by its form.
CREATE FUNCTION first_words(words STRING, most_characters INT) RETURNS STRING
RETURN regexp_replace(left(words || ' ', most_characters + 1), r'^\s+|(?:^|\s)\S*\z', '')
