"""The patterns in settings. Only `*` and `?` are special, and letter case does not matter."""

import re
from fnmatch import translate


def matches(text: str, glob: str) -> bool:
    return bool(re.match(translate(glob.replace("[", "[[]")), text, re.IGNORECASE))


def like_pattern(glob: str) -> str:
    """The same pattern for `lower(text) LIKE ... ESCAPE '!'`."""
    return re.sub("[%_!]", r"!\g<0>", glob.lower()).replace("*", "%").replace("?", "_")
