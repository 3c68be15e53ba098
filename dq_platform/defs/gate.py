"""A blocking check on monitored tables, for a user to put before an asset of their own."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import dagster as dg

from dq_platform.defs.resources import Lake
from dq_platform.errors import UserError
from dq_platform.formats.rendering import escape_markdown
from dq_platform.publish.status.answer import ask, require_texts

GATE_CHECK = "tables_are_trusted"


def table_gate(
    lake: Lake,
    key: dg.AssetKey,
    tables: Sequence[str],
    environment: str | None,
    strict: bool,
    deps: Iterable[Any],
    group_name: str | None,
) -> dg.AssetsDefinition:
    require_texts(tables)
    if not tables:
        raise UserError("A gate needs the name of at least one table.")
    names = escape_markdown(", ".join(tables) + (f" in {environment}" if environment else ""))
    meaning = f"Fails unless each of these is {'Good' if strict else 'Good or Warning'} now: {names}."

    # The check has an asset of its own, since a run leaves out the checks of the external assets above it.
    @dg.asset(
        key=key,
        deps=deps,
        group_name=group_name,
        description=f"A gate. {meaning}",
        check_specs=[dg.AssetCheckSpec(GATE_CHECK, asset=key, description=meaning, blocking=True)],
        output_required=False,
    )
    def gate(context: dg.AssetExecutionContext) -> Iterator[Any]:
        # Built here, so that the project needs no resource of ours.
        with dg.build_resources({"lake": lake}, context.instance) as built:
            try:
                answer = ask(built.lake.settings(), tables, environment, strict)
            except UserError as error:
                raise dg.Failure(str(error)) from None
        # A closed gate is not materialized, since that would start whatever follows it automatically.
        if answer.is_trusted:
            yield dg.MaterializeResult(metadata={"verdict": answer.verdict})
        yield dg.AssetCheckResult(
            passed=answer.is_trusted,
            description="\n\n".join(map(escape_markdown, answer.lines())),
            metadata={"verdict": answer.verdict},
        )

    return gate
