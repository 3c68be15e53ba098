from dq_platform_tests.support import adf, system
from dq_platform_tests.support.lakeflow import ORDERS, Update

REVENUE = "main.sales.revenue"


def copy(table, run, rows=10, status="Succeeded", *, attempt="", **more):
    return adf.copy(f"{run}-{table}{attempt}", run, rows, status, UserProperties={"table": table}, **more)


def script(activity_id, run, table, rows, result_sets=0):
    output = {"resultSetCount": result_sets, "recordsAffected": rows}
    return adf.activity(activity_id, run, kind="Script", output=output, UserProperties={"table": table})


def test_each_table_of_a_run_is_one_load_with_its_own_rows(estate):
    estate.add(adf.pipeline("r"), copy("a", "r", 5), copy("A", "r", 2, attempt="2"), adf.copy("plain", "r", 3))
    estate.add(copy("b", "r", 1, "Failed"), copy("b", "r", 9, retry=1, start=7), copy("c", "r", 1, "Failed"))
    estate.add(script("s1", "r", "merged", 40), script("s2", "r", "asked", 0, 1), script("s3", "r", "a", 500))
    estate.add(script("s4", "r", "unchanged", 0), script("s5", "r", "uncounted", -1))
    estate.add(adf.activity("look", "r", kind="Lookup", UserProperties={"table": "seen"}))
    estate.add(adf.pipeline("p", name="one", Parameters={"table": "d"}), adf.copy("x", "p", 6))
    estate.add(adf.notebook("n", "p", "7"), system.job_run("7"))
    update = Update().define().define({}, REVENUE).define({}, "recent", kind="VIEW").define({}, "main.sales.out")
    update.batch().status("COMPLETED").status("COMPLETED", "recent").status("EXCLUDED", "main.sales.out")
    estate.add(update.status("SKIPPED", REVENUE).end())

    assert sorted(estate.values("table_loads", "table_name status rows_loaded step_name")) == [
        ("a", "Succeeded", 7, "Copy"),
        ("asked", "Succeeded", None, "Script"),
        ("b", "Succeeded", 9, "Copy"),
        ("c", "Failed", None, "Copy"),
        ("d", "Succeeded", 6, None),
        (ORDERS, "Succeeded", 100, ORDERS),
        (REVENUE, "Skipped", None, REVENUE),
        ("merged", "Succeeded", 40, "Script"),
        ("unchanged", "Succeeded", 0, "Script"),
        ("uncounted", "Succeeded", None, "Script"),
    ]
    daily = dict(estate.values("table_rows_daily", "table_name rows_loaded"))
    assert daily == {"a": 7, "b": 9, "d": 6, "merged": 40, "unchanged": 0, "load": 3, ORDERS: 100}
    assert estate.values("etl_audit", "rows_copied", "run_id = 'r'") == [19]


def test_a_table_lies_between_its_pipeline_and_the_job_that_starts_after_it(estate):
    estate.add(adf.pipeline("r", end=60), copy("early", "r"), copy("slow", "r", end=40))
    for number, table in enumerate(("x", "y")):
        estate.add(
            adf.pipeline(
                table, name="each", parent="r", start=7 + 3 * number, end=9 + 3 * number, Parameters={"table": table}
            )
        )
    estate.add(adf.notebook("n", "r", "7", start=20), system.job_run("7", start=20))
    estate.add(system.update("u1", task="7", start=21), Update(at=21).define().complete())

    impact = dict(estate.values("asset_impact", "asset_id affected_datasets"))

    assert impact["adf/north/load"] == f"early, {ORDERS}, slow, x, y"
    assert [impact.get(f"dataset/{name}") for name in ("early", "x", "y", "slow")] == [ORDERS, ORDERS, ORDERS, None]
