from dq_platform.warehouse import duck


def test_a_statement_that_cannot_spill_gets_more_memory_and_gives_it_back(monkeypatch):
    monkeypatch.setattr(duck, "MEMORY_MEGABYTES", 20)
    session = duck.Session(duck.connect())
    limit = session.rows("SELECT current_setting('memory_limit')")

    assert session.rows("SELECT len(list(range)) FROM range(5_000_000)") == [(5_000_000,)]
    assert session.rows("SELECT current_setting('memory_limit')") == limit
