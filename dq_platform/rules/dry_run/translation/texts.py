"""Functions on text and arrays."""

import re
from functools import partial

from sqlglot import exp

from dq_platform.formats.duck import quoted
from dq_platform.rules.dry_run.translation import patterns
from dq_platform.rules.dry_run.translation.translator import Handlers, Translator, constant
from dq_platform.rules.dry_run.translation.values import Value, as_text, cast, unless, untranslatable

# Java changes the case of these by context, or into several letters.
_SPECIAL_CASING = {"upper": r"[ŉǰΐΰևẖ-ẚὐ-ὖᾀ-ῼﬀ-ﬗ]", "lower": "[İΣ]"}


def _on_texts(template: str, arguments: list[str], sql: Translator, node: exp.Expr) -> str:
    if len(list(node.iter_expressions())) > len(arguments):
        raise untranslatable(f"`{node.sql('databricks')}`")
    return template.format(*(as_text(sql(node.args.get(name) or exp.convert(""))) for name in arguments))


def _cased(name: str, sql: Translator, node: exp.Expr) -> str:
    text = as_text(sql(node.this))
    changed = f"upper(replace({text}, 'ß', 'SS'))" if name == "upper" else f"lower({text})"
    return unless(f"regexp_matches({text}, '{_SPECIAL_CASING[name]}')", untranslatable("A letter's case"), changed)


def _trim(sql: Translator, node: exp.Trim) -> str:
    """DuckDB's own default also takes no-break spaces away."""
    name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(node.args.get("position") or "", "trim")
    return f"{name}({as_text(sql(node.this))}, {as_text(sql(node.expression or exp.convert(' ')))})"


def _count(sql: Translator, node: exp.Expr) -> str:
    return cast(sql(node), "BIGINT").sql


def _not_negative(count: str) -> str:
    return f"CASE WHEN {count} < 0 THEN 0 ELSE {count} END"


def _substring(sql: Translator, node: exp.Substring) -> str:
    text, start = as_text(sql(node.this)), _count(sql, node.args["start"])
    first = f"CASE WHEN {start} < 0 THEN length({text}) + {start} + 1 WHEN {start} = 0 THEN 1 ELSE {start} END"
    length = _not_negative(_count(sql, node.args["length"])) if node.args.get("length") else "1000000000"
    return f"substr(left({text}, {_not_negative(f'{first} + {length} - 1')}), greatest({first}, 1))"


def _end(name: str, sql: Translator, node: exp.Expr) -> str:
    return f"{name}({as_text(sql(node.this))}, {_not_negative(_count(sql, node.expression))})"


def _concat(sql: Translator, node: exp.Expr) -> str:
    if isinstance(node, exp.Concat) and not node.args.get("safe"):
        raise untranslatable("'' inside a text, which runtimes read differently (write \\'),")
    return " || ".join(as_text(sql(part)) for part in node.iter_expressions())


def _like(sql: Translator, node: exp.Expr) -> str:
    escape = "\\"
    if isinstance(node, exp.Escape):
        node, escape = node.this, constant(node.expression, "An escape")
    operator = ("NOT " if node.args.get("negate") else "") + ("ILIKE" if isinstance(node, exp.ILike) else "LIKE")
    options, word = [node.expression], " AND " if isinstance(node.expression, exp.All) else " OR "
    if isinstance(node.expression, exp.Any | exp.All):
        listed = node.expression.this
        options = listed.expressions or [listed.unnest()]
    text = as_text(sql(node.this))
    return word.join(f"{text} {operator} {patterns.like(constant(each, 'A pattern'), escape)}" for each in options)


def _regex(node: exp.Expr, *, only_to_match: bool = False) -> str:
    return patterns.regex(constant(node.expression, "A regular expression"), only_to_match=only_to_match)


def _with_regex(sql: Translator, node: exp.Expr, name: str, *more: str) -> str:
    text, pattern = as_text(sql(node.this)), _regex(node)
    call = f"{name}({', '.join([text, pattern, *more])})"
    ends_in_break = f"regexp_matches({text}, '[{patterns.LINE_BREAKS}]$')"
    return unless(ends_in_break, untranslatable("`$` before a line break"), call) if "$" in pattern else call


def _regexp_replace(sql: Translator, node: exp.RegexpReplace) -> str:
    replacement = constant(node.args.get("replacement"), "A replacement")
    if "\\" in replacement or node.args.get("position") or _can_match_nothing(node):
        raise untranslatable(f"`{node.sql('databricks')}`")
    return _with_regex(sql, node, "regexp_replace", quoted(re.sub(r"\$(\d)", r"\\\1", replacement)), "'g'")


def _split(sql: Translator, node: exp.RegexpSplit) -> str:
    if node.args.get("limit") or _can_match_nothing(node):
        raise untranslatable(f"`{node.sql('databricks')}`")
    return _with_regex(sql, node, "regexp_split_to_array")


def _can_match_nothing(node: exp.Expr) -> bool:
    """The two engines go on differently after an empty match."""
    try:
        return bool(re.fullmatch(node.expression.name, ""))
    except re.error:
        return False


def _array(sql: Translator, node: exp.Expr) -> Value:
    value = sql(node)
    if value.kind != "array":
        raise untranslatable(f"An array function on {value.kind}")
    return value


def _array_contains(sql: Translator, node: exp.ArrayContains) -> str:
    array, wanted = _array(sql, node.this), sql(node.expression)
    if wanted.kind != Value("", array.type.removesuffix("[]")).kind:
        raise untranslatable("array_contains with another type than the array's")
    found = f"list_contains({array.sql}, {wanted.sql})"
    return f"CASE WHEN {found} THEN true WHEN list_count({array.sql}) = len({array.sql}) THEN {found} END"


TEXTS: Handlers = {
    exp.Length: partial(_on_texts, "length({})", ["this"]),
    exp.StartsWith: partial(_on_texts, "starts_with({}, {})", ["this", "expression"]),
    exp.EndsWith: partial(_on_texts, "ends_with({}, {})", ["this", "expression"]),
    exp.Contains: partial(_on_texts, "contains({}, {})", ["this", "expression"]),
    exp.StrPosition: partial(_on_texts, "instr({}, {})", ["this", "substr"]),
    exp.Replace: partial(_on_texts, "replace({}, {}, {})", ["this", "expression", "replacement"]),
    exp.Upper: partial(_cased, "upper"),
    exp.Lower: partial(_cased, "lower"),
    exp.Trim: _trim,
    exp.Substring: _substring,
    exp.Left: partial(_end, "left"),
    exp.Right: partial(_end, "right"),
    exp.Concat: _concat,
    exp.DPipe: _concat,
    exp.Like: _like,
    exp.ILike: _like,
    exp.Escape: _like,
    exp.RegexpLike: lambda sql, node: f"regexp_matches({as_text(sql(node.this))}, {_regex(node, only_to_match=True)})",
    exp.RegexpExtract: lambda sql, node: _with_regex(
        sql, node, "regexp_extract", str(int(constant(node.args.get("group"), "A group")))
    ),
    exp.RegexpReplace: _regexp_replace,
    exp.RegexpSplit: _split,
    exp.ArraySize: lambda sql, node: f"len({_array(sql, node.this).sql})",
    exp.ArrayContains: _array_contains,
}
