"""Bytes -> text, for the files that people write."""

from charset_normalizer import from_bytes


def decoded(content: bytes) -> str | None:
    """None if it is not text."""
    # The options switch off the scoring of how natural a text looks, which takes short UTF-8 files for
    # Windows-1252. What is left is a byte-order mark, else UTF-8 if it is valid, else Windows-1252.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100.0,
        language_threshold=2.0,
        preemptive_behaviour=False,
    ).best()
    return None if match is None or "\0" in str(match) else str(match)
