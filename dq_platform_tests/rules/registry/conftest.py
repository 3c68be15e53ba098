from zoneinfo import ZoneInfo

import pytest

from dq_platform.errors import SourceError
from dq_platform.rules.registry import read_registry


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a registry file, with Berlin as the reporting zone."""

    def read(content, name="rules.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_registry(path, ZoneInfo("Europe/Berlin"))

    return read


@pytest.fixture
def refusal(read):
    """The message with which a registry file is refused."""

    def refusal(content, name="rules.csv"):
        with pytest.raises(SourceError, match=name) as caught:
            read(content, name)
        return str(caught.value)

    return refusal
