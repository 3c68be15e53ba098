"""Values on the wire: parameters as they arrive, and results as the JSON_ARRAY format gives them."""

import base64
import json
from datetime import UTC, date, datetime
from decimal import Decimal

from dq_platform_tests.support.workspace.statements import StatementFailed

_READERS = {
    "STRING": str,
    "INT": int,
    "DOUBLE": float,
    "DECIMAL": Decimal,
    "BOOLEAN": {"true": True, "false": False}.__getitem__,
    "DATE": date.fromisoformat,
    "TIMESTAMP": datetime.fromisoformat,
}


def argument(parameter):
    from pyspark.sql.functions import expr

    text, type_ = parameter.get("value"), parameter.get("type", "STRING").partition("(")[0].upper()
    try:
        if text is None:
            return None
        return expr(f"{int(text)}L") if type_ == "BIGINT" else _READERS[type_](text)
    except KeyError, ValueError:
        message = f"[INVALID_PARAMETER_MARKER_VALUE] :{parameter['name']} is not a valid {type_}."
        raise StatementFailed(message) from None


def as_text(value):
    """Everything is text, also within nested values, and a timestamp ends at its milliseconds."""
    plain = _plain(value)
    return json.dumps(plain, separators=(",", ":")) if isinstance(plain, dict | list) else plain


def _plain(value):
    match value.asDict() if hasattr(value, "asDict") else value:
        case None:
            return None
        case dict() as entries:
            return {_plain(key): _plain(entry) for key, entry in entries.items()}
        case list():
            return [_plain(item) for item in value]
        case bool():
            return str(value).lower()
        case float():
            return json.dumps(value).replace("e", "E")
        case bytes() | bytearray():
            return base64.b64encode(value).decode()
        case datetime():
            return value.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return str(value)
