"""Appends rules to YAML as text, so that comments, anchors and layout stay."""

import json
import re

import yaml

from dq_platform.rules.registry.appending.entries import Entry, encoded_like, line_end_of
from dq_platform.rules.registry.columns import squash
from dq_platform.rules.registry.grid import decode


def append_yaml(content: bytes, entries: list[Entry]) -> bytes:
    text = decode(content)
    line_end = line_end_of(text)
    if not text.endswith(("\n", "\r")):
        text += line_end
    rules = yaml.compose(text, Loader=yaml.SafeLoader)
    if isinstance(rules, yaml.MappingNode):
        [rules] = [value for key, value in rules.value if squash(key.value) == "rules"]
    assert rules, "the reader has found the list"
    start, end = rules.start_mark.index, rules.end_mark.index

    if not isinstance(rules, yaml.SequenceNode) or not rules.value:
        # Nothing, `null` or `[]` gives way to a block, below any comment on its line.
        comment, rest = re.split(r"\r\n|\r|\n", text[end:], maxsplit=1)
        head = text[:start].rstrip(" ") + comment
        block = line_end + _block(entries, "  ", line_end) if head else _block(entries, "", line_end)
        text = head + block + rest
    elif rules.flow_style:
        last = rules.value[-1].end_mark.index
        indent = " " * rules.value[-1].start_mark.column
        items = "".join(f",{line_end}{indent}{json.dumps(entry, ensure_ascii=False)}" for entry in entries)
        text = text[:last] + items + text[last:]
    else:
        dash = re.search(r"(?<![^\r\n])( *)-\s", text[start - rules.start_mark.column :])
        # The list ends where the next key starts. Comments just above that key are its own.
        head = text[: end - rules.end_mark.column]
        if text[end:].strip():
            head = re.sub(r"(?m)^(#.*\n|\r?\n)++\Z", "", head)
        text = head + _block(entries, dash[1] if dash else "", line_end) + text[len(head) :]
    return encoded_like(content, text)


def _block(entries: list[Entry], indent: str, line_end: str) -> str:
    # The empty keys show the steward what is left to do.
    to_complete = [f"  {column}:" for column in ("owner", "severity", "predicate")]
    lines = []
    for entry in entries:
        lines += yaml.safe_dump([entry], sort_keys=False, allow_unicode=True, width=1 << 20).splitlines()
        lines += [line for line in to_complete if line.strip(" :") not in entry]
    return "".join(f"{indent}{line}{line_end}" for line in lines)
