"""YAML -> one grid per rule. It is read as nodes and never as values, so `no`, `007` and `1.10` stay text."""

import yaml

from dq_platform.rules.registry import limits
from dq_platform.rules.registry.columns import squash
from dq_platform.rules.registry.grid import Cell, Fault, Grid, Row, Unreadable, decode

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_SHAPE = "expected a list of rules, alone or under one key `rules`"

Entries = dict[str, Cell]


def read_yaml(content: bytes) -> list[Grid]:
    text = decode(content)
    try:
        _check_limits(text)
        root = yaml.compose(text, Loader=_LOADER)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise Fault(f"{line}not valid YAML ({', '.join(filter(None, [error.context, error.problem]))})") from None
    except yaml.YAMLError as error:
        raise Fault(f"not valid YAML ({str(error).splitlines()[0]})") from None

    resolved: dict[yaml.Node, Entries] = {}
    grids = []
    for node in _rule_nodes(root):
        entries = _entries(node, resolved)
        header, values = Row(_line(node), list(entries)), Row(_line(node), list(entries.values()))
        grids.append(Grid(header, [values] if values.filled else [], row_label="rule at line"))
    return grids


def _check_limits(text: str) -> None:
    """On the stream of events, before a tree is built."""
    values = aliases = depth = 0
    for event in yaml.parse(text, Loader=_LOADER):
        values += isinstance(event, yaml.NodeEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if values > limits.MAX_YAML_VALUES:
            raise Fault(f"more than {limits.MAX_YAML_VALUES:,} keys and values")
        if aliases > limits.MAX_YAML_ALIASES:
            raise Fault(f"more than {limits.MAX_YAML_ALIASES:,} aliases")
        if depth > limits.MAX_YAML_DEPTH:
            raise Fault(f"nested more than {limits.MAX_YAML_DEPTH} levels deep")


def _rule_nodes(root: yaml.Node | None) -> list[yaml.Node]:
    if isinstance(root, yaml.MappingNode):
        lists = [value for key, value in root.value if squash(_key(key)) == "rules"]
        if len(lists) != 1:
            raise Fault(_SHAPE)
        root = lists[0]
        if root.tag == _NULL:
            return []
    if not isinstance(root, yaml.SequenceNode):
        raise Fault(_SHAPE)
    if len(root.value) > limits.MAX_ROWS:
        raise Fault(f"more than {limits.MAX_ROWS:,} rules")
    return [node for node in root.value if node.tag != _NULL]


def _entries(node: yaml.Node, resolved: dict[yaml.Node, Entries], depth: int = 0) -> Entries:
    """A mapping's own entries, over those that it merges in with `<<`. Each mapping is resolved once."""
    if node in resolved:
        return resolved[node]
    if not isinstance(node, yaml.MappingNode):
        raise Fault(f"line {_line(node)}: expected a rule with keys such as rule_id and dataset")
    if depth > limits.MAX_YAML_DEPTH:
        raise Fault(f"line {_line(node)}: merges itself, or merges more than {limits.MAX_YAML_DEPTH} levels deep")
    own: Entries = {}
    merged: Entries = {}
    for key, value in node.value:
        if key.tag == _MERGE:
            for source in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                merged = _entries(source, resolved, depth + 1) | merged
        elif _key(key) in own:
            raise Fault(f"line {_line(key)}: {_key(key)} is given twice")
        else:
            own[_key(key)] = _cell(value)
    resolved[node] = merged | own
    if len(resolved[node]) > limits.MAX_COLUMNS:
        raise Fault(f"line {_line(node)}: more than {limits.MAX_COLUMNS} keys")
    return resolved[node]


def _key(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise Fault(f"line {_line(node)}: a key must be plain text")
    return str(node.value)


def _cell(node: yaml.Node) -> Cell:
    if not isinstance(node, yaml.ScalarNode):
        return Unreadable("must be one value, not a list or a mapping")
    if node.tag.startswith("!"):
        return Unreadable("starts with `!`, which YAML takes for a tag; put the value in quotes")
    return "" if node.tag == _NULL else str(node.value)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
