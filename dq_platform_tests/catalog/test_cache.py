from dq_platform.catalog import Catalog, cache, load_catalog
from dq_platform.catalog.table import Table
from dq_platform.engines.embedded.translation import translate


def test_a_later_process_gets_the_result_unless_the_cache_is_damaged_or_cannot_be_written(tmp_path, monkeypatch):
    def in_a_new_process(result):
        monkeypatch.setattr(cache, "_known", {})
        return cache.cached(int, "facts", lambda: result)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert [in_a_new_process(1), in_a_new_process(2)] == [1, 1]

    [entry] = (tmp_path / "dq_platform").iterdir()
    entry.write_text("{dama")
    assert [in_a_new_process(3), in_a_new_process(4)] == [3, 3]

    monkeypatch.setenv("XDG_CACHE_HOME", str(entry))
    assert [in_a_new_process(5), in_a_new_process(6)] == [5, 6]


def test_a_translation_follows_an_edit_of_a_view_and_of_a_setting():
    def translated(in_view, setting):
        view = Table("seen", "test", f"-- storage: view\nSELECT '{in_view}' || :setting AS run_id")
        catalog = Catalog([*load_catalog().files, view, reader := Table("reader", "test", "SELECT run_id FROM seen")])
        query = catalog.lazy(reader.name, lambda: catalog.query_of(reader))
        return translate(query, {"setting": setting}, frozenset()).text

    for in_view, setting in ("ax", "bx", "by"):
        assert f"'{in_view}' || '{setting}'" in translated(in_view, setting)
