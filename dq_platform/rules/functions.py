"""What SQLGlot does not know about Databricks' functions."""
# ruff: noqa: SIM905

import re

OUTSIDE_THE_ROW = re.compile(
    r"(try_)?(secret|reflect)|java_method|http_request|remote_query|vector_search|identifier|getenv|getvariable|glob"
    r"|(read|ai|input_file|list)_\w+|current_(?!date|timestamp)\w+|(session_)?user|is_(account_group_)?member|version"
)
NOT_DETERMINISTIC = frozenset(
    "rand randn random randstr uniform uuid shuffle monotonically_increasing_id spark_partition_id".split()
)
OTHER_AGGREGATES = frozenset("every some mean std percentile percentile_approx try_sum try_avg".split())
# Spark's scalar functions, from its SHOW FUNCTIONS. SQLGlot is no guide: it also parses those of other dialects.
SPARK_BUILT_INS = frozenset(
    """
    abs acos acosh add_months aes_decrypt aes_encrypt aggregate and any array array_append array_compact array_contains
    array_distinct array_except array_insert array_intersect array_join array_max array_min array_position array_prepend
    array_remove array_repeat array_size array_sort array_union arrays_overlap arrays_zip ascii asin asinh assert_true
    atan atan2 atanh base64 between bigint bin binary bit_count bit_get bit_length boolean bround btrim cardinality case
    cast cbrt ceil ceiling char char_length character_length chr coalesce collate collation concat concat_ws contains
    conv convert_timezone cos cosh cot crc32 csc curdate current_date current_timestamp date date_add date_diff
    date_format date_from_unix_date date_part date_sub date_trunc dateadd datediff datepart day dayname dayofmonth
    dayofweek dayofyear decimal decode degrees div double e element_at elt encode endswith equal_null exists exp expm1
    extract factorial filter find_in_set flatten float floor forall format_number format_string from_csv from_json
    from_unixtime from_utc_timestamp from_xml get get_json_object getbit greatest hash hex hour hypot if ifnull ilike in
    initcap instr int is_valid_utf8 is_valid_variant is_variant_null isnan isnotnull isnull json_array_length
    json_object_keys last_day lcase least left len length levenshtein like ln localtimestamp locate log log10 log1p log2
    lower lpad ltrim luhn_check make_date make_dt_interval make_interval make_time make_timestamp make_timestamp_ltz
    make_timestamp_ntz make_valid_utf8 make_ym_interval map map_concat map_contains_key map_entries map_filter
    map_from_arrays map_from_entries map_keys map_values map_zip_with mask md5 minute mod month monthname months_between
    named_struct nanvl negative next_day not now nullif nullifzero nvl nvl2 octet_length or overlay parse_json parse_url
    pi pmod position positive pow power printf quarter quote radians raise_error reduce regexp regexp_count
    regexp_extract regexp_extract_all regexp_instr regexp_like regexp_replace regexp_substr repeat replace reverse right
    rint rlike round rpad rtrim schema_of_csv schema_of_json schema_of_variant schema_of_xml sec second sentences
    sequence sha sha1 sha2 shiftleft shiftright shiftrightunsigned sign signum sin sinh size slice smallint sort_array
    soundex space split split_part sqrt startswith str_to_map string struct substr substring substring_index tan tanh
    time time_bucket time_diff time_from_micros time_from_millis time_from_seconds time_to_micros time_to_millis
    time_to_seconds time_trunc timestamp timestamp_micros timestamp_millis timestamp_seconds tinyint to_binary to_char
    to_csv to_date to_json to_number to_time to_timestamp to_timestamp_ltz to_timestamp_ntz to_unix_timestamp
    to_utc_timestamp to_varchar to_variant_object to_xml transform transform_keys transform_values translate trim trunc
    try_add try_aes_decrypt try_divide try_element_at try_make_interval try_make_timestamp try_make_timestamp_ltz
    try_make_timestamp_ntz try_mod try_multiply try_parse_json try_parse_url try_subtract try_to_binary try_to_date
    try_to_number try_to_time try_to_timestamp try_url_decode try_validate_utf8 try_variant_get typeof ucase unbase64
    unhex unix_date unix_micros unix_millis unix_seconds unix_timestamp upper url_decode url_encode validate_utf8
    variant_get weekday weekofyear when width_bucket xpath xpath_boolean xpath_double xpath_float xpath_int xpath_long
    xpath_number xpath_short xpath_string xxhash64 year zeroifnull zip_with
    """.split()
)
# With those that Databricks adds, and those that are part of the grammar. Any other name could be a user's function.
BUILT_INS = SPARK_BUILT_INS | frozenset("charindex getdate iff timestampadd timestampdiff try_cast".split())
