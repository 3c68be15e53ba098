"""Turns names and edges from the logs, which can be anything, into a graph that Dagster accepts."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from dq_platform.publish.lineage.model import HEALTH_CHECK, Asset, Shape

_PREFIXES = {"adf": "adf", "job": "databricks", "dataset": "lakeflow"}

Row = Mapping[str, Any]


def plain_name(text: str) -> str:
    ascii_only = unicodedata.normalize("NFKD", text.replace("ß", "ss")).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9]+", "_", ascii_only).strip("_")[:80] or "unnamed"


def build_shape(
    found: Iterable[Row], edges: Iterable[Row], checks: Iterable[Row], judged: Collection[str], before: Shape
) -> Shape:
    """Whatever had a key or a check name keeps it, so that its history in Dagster stays its own."""
    rows = {row["asset_id"]: row for row in found}
    upstream = _upstream(edges)
    # A dataset that no flow writes, such as a view or a source table, is known from its edges alone.
    for asset_id in [asset_id for asset_id in rows if asset_id.startswith("dataset/")]:
        _add_inputs(asset_id, upstream, rows)

    taken = {"/".join(asset.key).lower() for asset in before.assets.values()}
    assets = {}
    for asset_id, row in sorted(rows.items()):
        known = before.assets.get(asset_id)
        assets[asset_id] = Asset(
            key=known.key if known else _new_key(asset_id, row["name"], taken),
            name=row["name"],
            kind=asset_id.partition("/")[0],
            group=row["group_name"],
            owner=row["owner_name"],
            upstream=sorted(upstream[asset_id] & rows.keys()),
            has_health=asset_id in judged,
        )
    for check in sorted(checks, key=lambda check: check["expectation_name"]):
        if asset := assets.get(check["asset_id"]):
            _name_check(asset, check["expectation_name"], before.assets.get(check["asset_id"], asset))
    _break_cycles(assets)
    return Shape(assets)


def _upstream(edges: Iterable[Row]) -> dict[str, set[str]]:
    """A Lakeflow pipeline is no asset: its first datasets depend on whatever starts it."""
    direct: dict[str, set[str]] = defaultdict(set)
    for edge in edges:
        direct[edge["asset_id"]].add(edge["upstream_id"])
    resolved: dict[str, set[str]] = defaultdict(set)
    for asset_id, sources in direct.items():
        for source in sources:
            resolved[asset_id].update(direct.get(source, ()) if source.startswith("pipeline/") else [source])
    return resolved


def _add_inputs(asset_id: str, upstream: Mapping[str, set[str]], rows: dict[str, Row]) -> None:
    waiting = [asset_id]
    while waiting:
        reader = waiting.pop()
        for source in sorted(upstream[reader] - rows.keys()):
            if source.startswith("dataset/"):
                rows[source] = {**rows[reader], "name": source.removeprefix("dataset/"), "owner_name": None}
                waiting.append(source)


def _new_key(asset_id: str, name: str, taken: set[str]) -> list[str]:
    kind, _, rest = asset_id.partition("/")
    parts = name.split(".") if kind == "dataset" else [rest.partition("/")[0], name]
    key = [_PREFIXES[kind], *map(plain_name, parts)]
    if "/".join(key).lower() in taken:
        key[-1] += _suffix(asset_id)
    taken.add("/".join(key).lower())
    return key


def _name_check(asset: Asset, expectation: str, known: Asset) -> None:
    name = plain_name(expectation)
    if name in (HEALTH_CHECK, *asset.checks.values(), *known.checks.values()):
        name += _suffix(expectation)
    former = known.checks.get(expectation)
    asset.checks[expectation] = former if former and former != HEALTH_CHECK else name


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
