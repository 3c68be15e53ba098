import subprocess
from datetime import UTC, datetime

import dagster as dg

from dq_platform_tests.support import adf, system
from dq_platform_tests.support.clock import MONDAY
from dq_platform_tests.support.dagster_ui import PROGRAM, dagster_ui, wait_until
from dq_platform_tests.support.lakeflow import measured, rule

PATH = [
    "adf/north/master",
    "adf/north/child",
    "tables/erp/orders",
    "databricks/1/transform",
    "lakeflow/main/sales/orders",
]


def test_a_new_estate_appears_by_itself_and_leads_from_an_adf_pipeline_to_a_failed_check(estate, page):
    start = (datetime.now(UTC) - MONDAY).total_seconds() // 60 - 30
    estate.register(rule(threshold="1%"))
    estate.configure(alerts={"check_seconds": 5}, labels={"table_name": {"user_property": "Table"}})
    errors = []
    page.on("pageerror", lambda error: errors.append(error))

    with (
        dagster_ui(estate.config) as address,
        dg.DagsterInstance.from_config(str(estate.folder / ".dagster")) as instance,
    ):
        estate.add(
            adf.pipeline("r1", name="master", start=start, Annotations=["use_case:sales"]),
            adf.pipeline("r2", name="child", start=start, parent="r1"),
            adf.copy("c1", "r2", 5, start=start - 1, end=start, UserProperties={"Table": "erp.orders"}),
            adf.notebook("a1", "r2", "7", start=start),
            [system.job("transform"), system.job_run("7", start=start), system.update("u1", task="7", start=start)],
            measured(1, 37, at=start),
            adf.pipeline("good", name="flaky", start=start),
            adf.pipeline("bad", "Failed", name="flaky", start=start + 15, Message="The disk is full"),
        )
        subprocess.run([PROGRAM, "run", "--config", estate.config], check=True)
        wait_until(lambda: instance.fetch_observations(dg.AssetKey("estate_snapshot"), limit=1).records)
        wait_until(
            lambda: "transform" in page.request.post(f"{address}/graphql", data={"query": "{assetNodes{id}}"}).text()
        )

        page.goto(f"{address}/assets/{PATH[0]}")
        for downstream in PATH[1:]:
            page.get_by_role("tab", name="Overview").click()
            page.locator(f'a[href^="/assets/{downstream}"]').first.click()
            page.wait_for_url(f"**/assets/{downstream}*")
        page.get_by_role("tab", name="Checks").click()
        page.get_by_text("is open on").first.wait_for()
        page.get_by_text("positive", exact=True).first.click()
        page.get_by_text("positive: Warning").first.wait_for()
        page.get_by_text("0.037").first.wait_for()
        assert page.get_by_text("Failed").count() > 0

        page.goto(f"{address}/assets/{PATH[2]}?view=checks")
        page.get_by_text("erp.orders is Good: Loaded at").first.wait_for()

        page.goto(f"{address}/assets/adf/north/flaky?view=checks")
        page.get_by_text("The disk is full").first.wait_for()

    assert errors == []
    assert estate.values("dq_expectation_result", "rows_failed rows_tested") == [(37, 1000)]
