"""The settings' YAML -> dicts, lists and text. Every value stays text, so that `no` is a name and `0123` an id."""

import re
from collections.abc import Set
from typing import Any

import yaml

MAX_DEPTH = 20
# An alias counts as all that it stands for.
MAX_VALUES = 100_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_MERGE = "<<"
# Below these, keys are the user's own words.
_FREE_KEYS = ("tags", "workspace_urls")
_ADVICE = {
    r"^ *\t": "indent with spaces, not tabs",
    r'"[^"]*\\': "write a path with backslashes in single quotes",
    r"[:,\[-] *\*": "put a pattern that starts with * in quotes",
}


class Mistake(Exception):
    def __init__(self, line: int, what: str) -> None:
        super().__init__(what)
        self.line = line


def read_document(text: str, known_keys: Set[str]) -> Any:
    """A known key may be spelt in any letter case, and with hyphens or spaces."""
    # Text that is pasted from a web page has no-break spaces.
    text = text.replace("\u00a0", " ")
    try:
        _check_size(text)
        root = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        index = error.problem_mark.line if error.problem_mark else 0
        line = "".join(text.splitlines()[index : index + 1])
        advice = "".join(f"; {advice}" for sign, advice in _ADVICE.items() if re.search(sign, line))
        raise Mistake(index + 1, f"is not valid YAML: {error.problem}{advice}") from None
    except yaml.reader.ReaderError as error:
        before = text.partition(chr(error.character))[0]
        raise Mistake(before.count("\n") + 1, "holds a control character") from None
    return _Reader(known_keys).value(root, 0) if root else None


def _check_size(text: str) -> None:
    """On the stream of events, before a tree is built."""
    depth = values = 0
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        values += isinstance(event, yaml.NodeEvent)
        _check_limits(event.start_mark.line + 1 if event.start_mark else 1, depth, values)


def _check_limits(line: int, depth: int, values: int) -> None:
    if depth > MAX_DEPTH:
        raise Mistake(line, f"is nested more than {MAX_DEPTH} levels deep, or holds itself")
    if values > MAX_VALUES:
        raise Mistake(line, f"takes the file past {MAX_VALUES:,} values, with its aliases written out")


class _Reader:
    def __init__(self, known_keys: Set[str]) -> None:
        self._known_keys, self._values = known_keys, 0

    def value(self, node: yaml.Node, depth: int, *, has_free_keys: bool = False) -> Any:
        self._values += 1
        _check_limits(_line(node), depth, self._values)
        if node.tag.startswith("!"):
            raise Mistake(_line(node), "has a value that starts with !, which YAML takes for a tag; put it in quotes")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth + 1, has_free_keys)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1, has_free_keys=has_free_keys) for item in node.value]
        return node.value

    def _mapping(self, node: yaml.MappingNode, depth: int, has_free_keys: bool) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = self.value(key_node, depth)
            if not isinstance(key, str):
                raise Mistake(_line(key_node), "has a key that is not plain text")
            if not has_free_keys and (usual := re.sub("[- ]", "_", key.lower())) in self._known_keys:
                key = usual
            if key in own:
                raise Mistake(_line(key_node), f"is not valid YAML: the key {key} is given twice")
            own[key] = self.value(value_node, depth, has_free_keys=has_free_keys or key in _FREE_KEYS)
        merged = own.pop(_MERGE, [])
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise Mistake(_line(node), f"merges with {_MERGE} something that holds no keys and values")
            own = source | own
        return own


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1
