"""A short stand-in for a value, to tell later whether it has changed."""

import hashlib


def digest(value: object) -> str:
    return hashlib.sha256(value if isinstance(value, bytes) else repr(value).encode()).hexdigest()[:16]
