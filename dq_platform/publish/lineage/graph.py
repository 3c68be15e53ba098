"""Which pipelines, jobs and tables the estate has, and what each depends on."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from dq_platform.publish.lineage.model import DATASET, LABELLED, Asset
from dq_platform.publish.status.document import TableStatus

type Row = Mapping[str, Any]


@dataclass
class Graph:
    assets: dict[str, Asset] = field(default_factory=dict)
    # It also has the Lakeflow pipelines, which are no assets.
    upstream: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # Each pipeline and job, Lakeflow's too, with its environment and the tables that it loads.
    loaders: dict[str, Asset] = field(default_factory=dict)
    environments: dict[str, str | None] = field(default_factory=dict)
    loads: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


def build_graph(latest_runs: Iterable[Row], edges: Iterable[Row], statuses: Iterable[TableStatus]) -> Graph:
    graph, pairs = Graph(), [(edge["upstream_id"], edge["asset_id"]) for edge in edges]
    for run in latest_runs:
        _add_run(graph, run)
    for source, reader in pairs:
        graph.upstream[reader].add(source)
    for asset_id in sorted(filter(_is_dataset, graph.assets)):
        _add_inputs(graph, asset_id)
    _add_tables(graph, pairs, statuses)
    return graph


def kind_of(asset_id: str) -> str:
    return asset_id.partition("/")[0]


def _is_dataset(asset_id: str) -> bool:
    return kind_of(asset_id) == DATASET


def _add_run(graph: Graph, run: Row) -> None:
    asset_id, group = run["asset_id"], run["group_name"]
    asset = graph.assets[asset_id] = Asset(
        name=run["name"], kind=kind_of(asset_id), group=group, owner=run["owner_name"]
    )
    if asset.kind != DATASET:
        graph.loaders[asset_id], graph.environments[asset_id] = asset, run["environment"]
    elif pipeline := run["pipeline_asset_id"]:
        name = run["pipeline_name"] or pipeline.rpartition("/")[2]
        graph.loaders.setdefault(pipeline, Asset(name=name, kind=kind_of(pipeline), group=group))
        graph.environments.setdefault(pipeline, run["environment"])
        graph.loads[pipeline].add(asset_id)


def _add_inputs(graph: Graph, asset_id: str) -> None:
    """A dataset that no flow writes, such as a view or a source table, is known from its edges alone."""
    waiting, group = [asset_id], graph.assets[asset_id].group
    while waiting:
        for source in graph.upstream[waiting.pop()]:
            if _is_dataset(source) and source not in graph.assets:
                graph.assets[source] = Asset(name=source.partition("/")[2], kind=DATASET, group=group)
                waiting.append(source)


def _add_tables(graph: Graph, edges: list[tuple[str, str]], statuses: Iterable[TableStatus]) -> None:
    """The edges know a table only by its name. One that Lakeflow does not know becomes an asset in each environment."""
    by_name: dict[str, list[TableStatus]] = defaultdict(list)
    for status in statuses:
        by_name[f"{DATASET}/{status.table_name}".lower()].append(status)
    # The assets for each name, by environment.
    nodes: dict[str, dict[str | None, str]] = defaultdict(dict)
    datasets = {asset_id.lower(): asset_id for asset_id in sorted(filter(_is_dataset, graph.assets))}
    for asset_id in filter(_is_dataset, graph.assets):
        graph.assets[asset_id].tables = [status.identity for status in by_name[asset_id.lower()]]

    for loader, table in sorted(edge for edge in edges if edge[0] in graph.loaders and _is_dataset(edge[1])):
        name, environment = table.lower(), graph.environments[loader]
        found = [table if table in graph.assets else datasets[name]] if name in datasets else []
        for status in () if found else by_name[name]:
            if status.environment == environment:
                found.append(_add_labelled(graph, status, graph.loaders[loader]))
                nodes[name][environment] = found[-1]
        for asset_id in found:
            graph.upstream[asset_id].add(loader)
            graph.loads[loader].add(asset_id)

    for table, follower in edges:
        if _is_dataset(table) and table not in graph.assets:
            name, environment = table.lower(), graph.environments.get(follower)
            own = datasets.get(name) or (environment and nodes[name].get(environment))
            graph.upstream[follower].update([own] if own else nodes[name].values())


def _add_labelled(graph: Graph, status: TableStatus, loader: Asset) -> str:
    name, environment = status.identity
    asset_id = f"{LABELLED}/{environment or ''}/{name.lower()}"
    asset = graph.assets.setdefault(
        asset_id, Asset(name=name, kind=LABELLED, group=loader.group, owner=status.owner_name)
    )
    if status.identity not in asset.tables:
        asset.tables.append(status.identity)
    return asset_id
