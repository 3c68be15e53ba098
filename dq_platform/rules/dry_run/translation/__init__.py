"""A predicate -> DuckDB SQL that gives the verdicts of Spark in ANSI mode.

Transpiling is not enough, since most differences depend on types. Only what is listed here is translated. The rest is
refused, so that no count is a guess and no predicate reaches a DuckDB function of its own choice.
"""
