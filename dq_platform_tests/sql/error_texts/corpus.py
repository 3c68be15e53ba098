"""Scores `clean_error` on the texts in this folder: `python -m dq_platform_tests.sql.error_texts.corpus`.

A line is one text, with \\n and \\t for line ends and tabs. ⟨So⟩ is marked a value that must go, and ⟪so⟫ a part of
the cause that must stay. A value leaks if any word of it is left that the text does not also have outside its values.
"""

import re
from dataclasses import dataclass
from pathlib import Path

from dq_platform.cycle.stored_errors import cleaned

FILES = sorted(Path(__file__).parent.glob("*.txt"))


@dataclass(frozen=True)
class Example:
    marked: str

    @property
    def text(self):
        return re.sub("[⟨⟩⟪⟫]", "", self.marked)

    @property
    def values(self):
        return re.findall("⟨(.*?)⟩", self.marked, re.DOTALL)

    def leaks(self, cleaned):
        rest = re.sub("⟨.*?⟩", " ", self.marked, flags=re.DOTALL)
        for value in self.values:
            rest = rest.replace(value, " ")
        return (words(" ".join(self.values)) - words(rest)) & words(cleaned)

    def losses(self, cleaned):
        return [part for part in re.findall("⟪(.*?)⟫", self.marked, re.DOTALL) if part not in cleaned]


def words(text):
    return set(re.findall(r"[^\W_]+", text))


def examples(*files):
    lines = [line for file in files or FILES for line in file.read_text("utf-8").splitlines()]
    return [Example(line.replace("\\n", "\n").replace("\\t", "\t")) for line in lines if line and line[0] != "#"]


def main():
    for file in FILES:
        found = examples(file)
        pairs = list(zip(found, cleaned([example.text for example in found], False), strict=True))
        for example, text in pairs:
            if example.leaks(text) or example.losses(text):
                print(f"  leaks {sorted(example.leaks(text))}, loses {example.losses(text)}: {text!r}")
        leaking, losing = sum(bool(e.leaks(text)) for e, text in pairs), sum(bool(e.losses(text)) for e, text in pairs)
        with_values = sum(bool(example.values) for example in found)
        print(f"{file.name}: {leaking} of {with_values} texts leak a value, {losing} of {len(found)} lose some cause")


if __name__ == "__main__":
    main()
