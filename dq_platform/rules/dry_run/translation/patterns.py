"""Java's regular expressions and date patterns, in DuckDB's terms."""

import re

from dq_platform.formats.duck import quoted
from dq_platform.rules.dry_run.translation.values import untranslatable
from dq_platform.rules.predicate import Refused

LINE_BREAKS = r"\n\r\x{85}\x{2028}\x{2029}"
_SPACES = r" \t\n\x0B\f\r"
_REGEX_PART = re.compile(r"\\[pP]\{\w+\}|\\.|\(\?[^:]{0,2}|&&|[*+?}]\+|.", re.DOTALL)
_SAME_IN_BOTH = re.compile(r"\\([dDwWtnrfxAz\W_]|[pP]\{[LNPSZM][a-z]?\})|\(\?(i\))?|[^\\]")
_DATE_FIELDS = {
    "yyyy": ("%Y", r"\d{4}"),
    "MM": ("%m", r"\d\d"),
    "M": ("%m", r"\d\d?"),
    "dd": ("%d", r"\d\d"),
    "d": ("%d", r"\d\d?"),
    "HH": ("%H", r"([01]\d|2[0-3])"),
    "mm": ("%M", r"\d\d"),
    "ss": ("%S", r"\d\d"),
    "'T'": ("T", "T"),
}


def regex(java: str, *, only_to_match: bool) -> str:
    parts, in_class = [], False
    for part in _REGEX_PART.findall(java):
        if part == r"\s":
            parts.append(_SPACES if in_class else f"[{_SPACES}]")
        elif part == r"\S" and not in_class:
            parts.append(f"[^{_SPACES}]")
        elif in_class and part not in ("[", "&&") and not part.startswith("\\"):
            parts.append(part)
            in_class = "]" not in part
        elif not _SAME_IN_BOTH.fullmatch(part) or (in_class and part == "["):
            raise untranslatable(f"`{part}` in a regular expression")
        elif part == ".":
            parts.append(f"[^{LINE_BREAKS}]")
        elif part == "$" and only_to_match:
            # In Java it also matches before a last line break.
            parts.append(rf"(?:\r\n|[{LINE_BREAKS}])?$")
        else:
            parts.append(part)
            in_class = in_class or part == "["
    if "(?i)" in java and (not java.isascii() or r"\p" in java):
        raise untranslatable("`(?i)` with letters outside ASCII")
    return quoted("".join(parts))


def like(pattern: str, escape: str) -> str:
    mark = re.escape(escape)
    if not re.fullmatch(rf"(?s)([^{mark}]|{mark}[%_{mark}])*", pattern):
        raise Refused(f"In a LIKE pattern, Spark allows {escape} only before %, _ or itself.")
    return f"{quoted(pattern)} ESCAPE {quoted(escape)}"


def parsed_time(text: str, java: str) -> str:
    """NULL unless the text has exactly the pattern's form. DuckDB alone would take one digit for two."""
    fields = []
    for part in (match[0] for match in re.finditer(r"'T'|([A-Za-z])\1*|.", java)):
        if part not in _DATE_FIELDS and part not in "-./: ":
            raise untranslatable(f"`{part}` in a date pattern")
        fields.append(_DATE_FIELDS.get(part, (part, re.escape(part))))
    form, shape = ("".join(each) for each in zip(*fields, strict=True))
    return f"CASE WHEN regexp_full_match({text}, {quoted(shape)}) THEN try_strptime({text}, {quoted(form)}) END"
