from dq_platform_tests.integration.azure.test_logs import lines, path
from dq_platform_tests.sources.samples import load


def test_an_account_that_had_logs_and_has_none_is_down_until_one_is_back(estate, azurite):
    estate.configure(sources={"adf_logs": azurite.place})
    azurite.create(blob := path(), lines("a"))
    assert load(estate).status == "Up"

    azurite.blob(blob).delete_blob()
    assert [load(estate).status, load(estate).status] == ["Down", "Down"]

    azurite.create(path(1), lines("b"))
    assert load(estate).status == "Up"
