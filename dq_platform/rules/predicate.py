"""A predicate is one condition on one row. This parses it, and refuses whatever is more than that."""

from dataclasses import dataclass
from itertools import pairwise

from sqlglot import Dialect, Token, TokenType, exp
from sqlglot.errors import ParseError, TokenError

from dq_platform.errors import UserError
from dq_platform.rules.functions import BUILT_INS, NOT_DETERMINISTIC, OTHER_AGGREGATES, OUTSIDE_THE_ROW

_DATABRICKS = Dialect.get_or_raise("databricks")
_HELPER_VIEW = "Compute it in a helper view, and test that view's column"
_UNIQUENESS = (
    "For uniqueness, add `count(*) OVER (PARTITION BY <key>) AS key_count` in a helper view, and expect `key_count = 1`"
)
_NEVER_BOOLEAN = (exp.Literal, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Length, exp.Tuple, exp.Star)


class Refused(UserError):
    """Why a predicate cannot be used. The message never holds a value from a row."""


@dataclass(frozen=True)
class Predicate:
    # As it was written, but without comments and line breaks, so that it can stand inside other SQL.
    text: str
    tree: exp.Expr

    @property
    def holds(self) -> str:
        """Databricks SQL that is true or false, and never NULL."""
        return f"({self.text}) IS TRUE"

    @property
    def columns(self) -> set[str]:
        return {column.parts[0].name.lower() for column in self.tree.find_all(exp.Column)}

    @property
    def unknown_functions(self) -> list[str]:
        # The tree no longer says how a function was spelt that SQLGlot knows.
        parser = _DATABRICKS.parser_class
        parsed = {name.lower() for name in (*parser.FUNCTIONS, *parser.FUNCTION_PARSERS)}
        unparsed = {call.name.lower() for call in self.tree.find_all(exp.Anonymous)}
        return sorted((_called(_DATABRICKS.tokenize(self.text)) & parsed | unparsed) - BUILT_INS)


def parse_predicate(text: str) -> Predicate:
    if "${" in text:
        raise Refused("It reads a setting with ${...}, and a predicate may read only its row.")
    try:
        tokens = _DATABRICKS.tokenize(text)
        if any(token.token_type == TokenType.SEMICOLON for token in tokens):
            raise Refused("It has a semicolon, and a predicate is one condition, not a statement.")
        [tree] = _DATABRICKS.parser().parse(tokens, text)
    except ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else text
        raise Refused(f"It is not valid SQL near `{near}`.") from None
    except TokenError:
        raise Refused("It is not valid SQL: a quote or a comment is not closed.") from None
    except RecursionError, ValueError, IndexError:
        raise Refused("It is not valid SQL, or is nested too deeply.") from None
    if tree:
        _refuse_other_rows(tree)
        _refuse_outside_reads(tree, tokens)
    if not isinstance(tree, exp.Condition | exp.Escape) or isinstance(tree.unnest(), _NEVER_BOOLEAN):
        raise Refused("It is not a condition, such as `amount > 0`.")
    _refuse_lenient_syntax(tree, tokens)
    return Predicate(_joined(tokens, text), tree)


def _refuse_other_rows(tree: exp.Expr) -> None:
    calls = {call.name.lower() for call in tree.find_all(exp.Anonymous)}
    is_about_uniqueness = tree.find(exp.Count, exp.RowNumber, exp.Distinct, exp.Rank) or calls & {"unique", "is_unique"}
    advice = _UNIQUENESS if is_about_uniqueness else _HELPER_VIEW
    if tree.find(exp.Query, exp.Table):
        advice = advice if is_about_uniqueness else "For a reference, LEFT JOIN the other table in a helper view"
        raise Refused(f"Lakeflow allows no subquery in an expectation. {advice}.")
    if tree.find(exp.Window):
        raise Refused(f"Lakeflow allows no window function in an expectation. {advice}.")
    if tree.find(exp.AggFunc) or calls & OTHER_AGGREGATES or is_about_uniqueness:
        raise Refused(f"Lakeflow allows no aggregate in an expectation, which sees one row at a time. {advice}.")
    if tree.find(exp.Explode, exp.Inline):
        raise Refused(f"Lakeflow allows no generator, such as explode, in an expectation. {advice}.")


def _called(tokens: list[Token]) -> set[str]:
    return {name.text.lower() for name, after in pairwise(tokens) if after.token_type == TokenType.L_PAREN}


def _refuse_outside_reads(tree: exp.Expr, tokens: list[Token]) -> None:
    called = _called(tokens)
    if outside := sorted(name for name in called if OUTSIDE_THE_ROW.fullmatch(name)):
        raise Refused(f"{outside[0]}() reads more than the row, and a predicate may read only its columns.")
    if tree.find(exp.CurrentUser, exp.SessionUser, exp.Parameter, exp.Placeholder, exp.SessionParameter):
        raise Refused("It reads a parameter or the session, and a predicate may read only its columns.")
    if any(isinstance(dot.expression, exp.Func) for dot in tree.find_all(exp.Dot)):
        raise Refused(f"Lakeflow allows only built-in functions in an expectation. {_HELPER_VIEW}.")
    if random := sorted(called & NOT_DETERMINISTIC):
        raise Refused(f"Lakeflow allows only deterministic functions in an expectation, and {random[0]}() is not one.")


def _refuse_lenient_syntax(tree: exp.Expr, tokens: list[Token]) -> None:
    """SQLGlot reads these, and Spark does not."""
    pairs = {(first.token_type, second.token_type) for first, second in pairwise(tokens)}
    kinds = [token.token_type for token in tokens]
    if (TokenType.COMMA, TokenType.R_PAREN) in pairs or (TokenType.L_PAREN, TokenType.COMMA) in pairs:
        raise Refused("It is not valid SQL: a list has a comma too many.")
    if any(not node.expressions for node in tree.find_all(exp.In)) or (TokenType.IN, TokenType.L_BRACKET) in pairs:
        raise Refused("It is not valid SQL: IN needs a list of values in parentheses.")
    if kinds.count(TokenType.AND) < len(list(tree.find_all(exp.And, exp.Between))):
        raise Refused("It is not valid SQL: the word AND is missing.")
    if tree.find(exp.Alias) and not tree.find(exp.Struct):
        raise Refused("It is not valid SQL: an operator is missing.")


def _joined(tokens: list[Token], text: str) -> str:
    """The tokens as they are written, with one space for whatever stood between two of them."""
    joined = text[tokens[0].start : tokens[0].end + 1]
    for before, token in pairwise(tokens):
        gap = " " if token.start > before.end + 1 else ""
        joined += gap + text[token.start : token.end + 1]
    return joined
