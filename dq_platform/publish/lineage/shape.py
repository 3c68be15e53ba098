"""Turns names and edges from the logs, which can be anything, into a graph that Dagster accepts."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from dq_platform.publish.lineage.graph import Graph, Row, kind_of
from dq_platform.publish.lineage.model import DATASET, FOLDED, HEALTH_CHECK, LABELLED, STATUS_CHECK, Asset, Shape

_PREFIXES = {"adf": "adf", "job": "databricks", DATASET: "lakeflow", LABELLED: "tables", FOLDED: "tables"}
_OWN_CHECKS = (HEALTH_CHECK, STATUS_CHECK)


def plain_name(text: str) -> str:
    ascii_only = unicodedata.normalize("NFKD", text.replace("ß", "ss")).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9]+", "_", ascii_only).strip("_")[:80] or "unnamed"


def build_shape(graph: Graph, checks: Iterable[Row], judged: Collection[str], before: Shape) -> Shape:
    """Whatever had a key or a check name keeps it, so that its history in Dagster stays its own."""
    assets = dict(sorted(graph.assets.items()))
    taken = {"/".join(asset.key).lower() for asset in before.assets.values()}
    for asset_id, asset in assets.items():
        known = before.assets.get(asset_id)
        asset.key = known.key if known else _new_key(asset_id, asset.name, taken)
        asset.upstream = sorted(source for source in _sources(graph, asset_id) if source in assets)
        asset.has_health = asset_id in judged
    for check in sorted(checks, key=lambda check: check["expectation_name"]):
        if checked := assets.get(check["asset_id"]):
            _name_check(checked, check["expectation_name"], before.assets.get(check["asset_id"], checked))
    _break_cycles(assets)
    return Shape(assets)


def _sources(graph: Graph, asset_id: str) -> set[str]:
    """A Lakeflow pipeline is no asset: its first datasets depend on whatever starts it."""
    direct = graph.upstream[asset_id]
    return direct.union(*(graph.upstream[source] for source in direct if kind_of(source) == "pipeline"))


def _new_key(asset_id: str, name: str, taken: set[str]) -> list[str]:
    # The place is a factory or a workspace; for a labelled table, its environment.
    kind, place, *_ = asset_id.split("/")
    if kind in (DATASET, LABELLED):
        parts = [place, *name.split(".")] if kind == LABELLED and place else name.split(".")
    else:
        parts = [place, f"tables of {name}" if kind == FOLDED else name]
    key = [_PREFIXES[kind], *map(plain_name, parts)]
    if "/".join(key).lower() in taken:
        key[-1] += _suffix(asset_id)
    taken.add("/".join(key).lower())
    return key


def _name_check(asset: Asset, expectation: str, known: Asset) -> None:
    name = plain_name(expectation)
    if name in (*_OWN_CHECKS, *asset.checks.values(), *known.checks.values()):
        name += _suffix(expectation)
    former = known.checks.get(expectation)
    asset.checks[expectation] = former if former and former not in _OWN_CHECKS else name


def _suffix(text: str) -> str:
    return "_" + hashlib.sha256(text.encode()).hexdigest()[:6]


def _break_cycles(assets: Mapping[str, Asset]) -> None:
    while True:
        try:
            TopologicalSorter({asset_id: asset.upstream for asset_id, asset in assets.items()}).prepare()
        except CycleError as error:
            *_, source, reader = error.args[1]
            assets[reader].upstream.remove(source)
        else:
            return
