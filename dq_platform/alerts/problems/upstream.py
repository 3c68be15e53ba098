"""Which loads come before which: along lineage, and inside an end-to-end run."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from dq_platform.alerts.incidents.incident import Episode
from dq_platform.engines.warehouse import Row, Warehouse

_EPISODES = "SELECT * FROM episode_runs WHERE first_detected_at >= :since"
_MEMBERS = f"SELECT * FROM run_members WHERE root_key IN (SELECT reference_key FROM ({_EPISODES}) AS episodes)"


def node_of(episode: Episode) -> str | None:
    """Its place in the lineage: its table, or else its pipeline or job."""
    node = f"dataset/{episode.table_name}" if episode.table_name else episode.asset_id
    return node and node.lower()


class Upstream:
    """Knows the episodes that began at `since` or later. It reads each table when it is first needed."""

    def __init__(self, warehouse: Warehouse, since: datetime, suspects: set[str]) -> None:
        self._warehouse, self._since, self._suspects = warehouse, since, suspects

    def suspects_before(self, episode: Episode) -> Iterator[str]:
        """The nodes with an incident that come before the episode's load, the furthest along lineage first."""
        if node := node_of(episode):
            yield from self._suspected_ancestors(episode, node)
            yield from self._earlier_in_its_run(episode, node)

    def last_run_of(self, episode: Episode) -> Row:
        """Its row of episode_runs, or an empty one."""
        return self._runs.get((episode.kind, episode.subject_id, episode.first_detected_at), {})

    def part_in_run_of(self, episode: Episode, node: str | None) -> Row:
        """The node's row of run_members in the episode's end-to-end run, or an empty one."""
        return self._own_rows.get((self.last_run_of(episode).get("reference_key"), node), {})

    def _suspected_ancestors(self, episode: Episode, node: str) -> list[str]:
        reached, seen = [node], {node}
        for step in reached:
            parents = self._parents[step] - seen
            # A pipeline that many call joins their lineages, but each caller works on tables of its own.
            if step in self._shared:
                parents = {parent for parent in parents if self.part_in_run_of(episode, parent)}
            reached += sorted(parents)
            seen |= parents
        return [step for step in reversed(reached[1:]) if step in self._suspects]

    def _earlier_in_its_run(self, episode: Episode, node: str) -> Iterator[str]:
        run = self.last_run_of(episode)
        for step, members in self._steps[run.get("reference_key")].items():
            if episode.symptom == "overdue" and not episode.table_name:
                # A pipeline misses its deadline through anything that fails inside it.
                yield from (member["node"] for member in members)
            # The tables of one ForEach or of one update do not wait for each other.
            elif (own := self.part_in_run_of(episode, node)) and step != own["step"]:
                yield from (member["node"] for member in members if member["ended_at"] <= own["started_at"])

    @cached_property
    def _parents(self) -> defaultdict[str, set[str]]:
        parents = defaultdict(set)
        for edge in self._warehouse.rows(
            "SELECT lower(upstream_id) AS parent, lower(asset_id) AS node FROM asset_edges"
        ):
            parents[edge["node"]].add(edge["parent"])
        return parents

    @cached_property
    def _shared(self) -> set[str]:
        """The pipelines and jobs that more than one other starts."""
        started = ((node, parents) for node, parents in self._parents.items() if not node.startswith("dataset/"))
        return {node for node, parents in started if sum(not one.startswith("dataset/") for one in parents) > 1}

    @cached_property
    def _runs(self) -> dict[tuple[str, str | None, datetime], Row]:
        rows = self._warehouse.rows(_EPISODES, since=self._since)
        return {(row["kind"], row["subject_id"], row["first_detected_at"]): row for row in rows}

    @cached_property
    def _members(self) -> list[Row]:
        return self._warehouse.rows(f"{_MEMBERS} ORDER BY started_at, node, step", since=self._since)

    @cached_property
    def _own_rows(self) -> dict[tuple[str | None, str | None], Row]:
        return {(member["root_key"], member["node"]): member for member in reversed(self._members)}

    @cached_property
    def _steps(self) -> defaultdict[str | None, dict[str, list[Row]]]:
        """For each run and step, the suspects that it worked on."""
        steps: defaultdict[str | None, dict[str, list[Row]]] = defaultdict(dict)
        for member in self._members:
            if member["node"] in self._suspects:
                steps[member["root_key"]].setdefault(member["step"], []).append(member)
        return steps
