from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from dq_platform.engines.embedded import session as sessions
from dq_platform.errors import WarehouseError
from dq_platform.formats import duck


def test_a_statement_that_cannot_spill_gets_more_memory_and_gives_it_back(monkeypatch):
    for module in (duck, sessions):
        monkeypatch.setattr(module, "MEMORY_MEGABYTES", 20)
    session = sessions.Session()
    limit = session.rows("SELECT current_setting('memory_limit')")

    assert session.rows("SELECT len(list(range)) FROM range(5_000_000)") == [(5_000_000,)]
    assert session.rows("SELECT current_setting('memory_limit')") == limit


def test_cancelling_ends_a_statement_in_another_thread_and_refuses_new_ones_while_it_lasts():
    session = sessions.Session()
    with ThreadPoolExecutor(1) as thread:
        endless = thread.submit(session.rows, "SELECT sum(hash(range)) FROM range(1_000_000_000_000)")
        while wait([endless], timeout=0.1).not_done:
            with session.cancelling(), pytest.raises(WarehouseError, match="cancelled"):
                session.rows("SELECT 1")

    assert isinstance(endless.exception(), WarehouseError)
    assert session.rows("SELECT 1") == [(1,)]
