"""Folds a pipeline's tables into one asset, where there are more than Dagster can show."""

from collections import defaultdict

from dq_platform.publish.lineage.graph import Graph, kind_of
from dq_platform.publish.lineage.model import DATASET, FOLDED, LABELLED, Asset
from dq_platform.settings.model import Lineage


def fold(graph: Graph, limits: Lineage) -> None:
    loaders_of: dict[str, set[str]] = defaultdict(set)
    for loader, tables in graph.loads.items():
        for table in tables:
            loaders_of[table].add(loader)
    if not (hidden := _beyond(limits, graph, loaders_of)):
        return
    folded = {loader for table in hidden for loader in loaders_of[table]}
    only_read = {asset_id for asset_id in graph.assets if kind_of(asset_id) == DATASET and asset_id not in loaders_of}
    shown = graph.assets.keys() - hidden - only_read
    unread = only_read - _inputs(graph, shown, only_read)

    for loader in folded:
        own, like = graph.loads[loader], graph.loaders[loader]
        # Its check covers those that keep an asset of their own too, or it could pass while one of them is Bad.
        rows = dict.fromkeys(row for table in sorted(own) for row in graph.assets[table].tables)
        graph.assets[_fold_id(loader)] = Asset(
            name=like.name, kind=FOLDED, group=like.group, owner=like.owner, tables=list(rows)
        )
        datasets = {table for table in own & hidden if kind_of(table) == DATASET}
        within = datasets | _inputs(graph, datasets, unread)
        graph.upstream[_fold_id(loader)] = {loader}.union(*(graph.upstream[table] for table in within))
    for table in hidden | unread:
        del graph.assets[table]
        graph.upstream.pop(table, None)
    for asset_id, sources in graph.upstream.items():
        sources |= {_fold_id(loader) for table in sources & hidden for loader in loaders_of[table]} - {asset_id}


def _fold_id(loader: str) -> str:
    """The loader's place comes first, as in its own id."""
    kind, _, rest = loader.partition("/")
    return f"{FOLDED}/{rest}/{kind}"


def _beyond(limits: Lineage, graph: Graph, loaders_of: dict[str, set[str]]) -> set[str]:
    """The tables that get no asset. Large pipelines go first. Lakeflow's go last, since they have expectations."""
    folded, hidden = set[str](), set[str]()
    for kinds in ({LABELLED}, {LABELLED, DATASET}):
        loads = {loader: [t for t in tables if kind_of(t) in kinds] for loader, tables in graph.loads.items()}
        for loader, tables in sorted(loads.items(), key=lambda load: (-len(load[1]), load[0])):
            is_large = DATASET not in kinds and len(tables) > limits.max_tables_per_pipeline
            if len(tables) > 1 and (is_large or len(loaders_of) - len(hidden) > limits.max_tables):
                folded.add(loader)
                hidden.update(table for table in tables if loaders_of[table] <= folded)
    return hidden


def _inputs(graph: Graph, readers: set[str], among: set[str]) -> set[str]:
    """Those that the readers read, directly or through each other."""
    found, waiting = set[str](), list(readers)
    while waiting:
        new = (graph.upstream[waiting.pop()] & among) - found
        found |= new
        waiting += new
    return found
