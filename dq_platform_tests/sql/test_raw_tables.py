import json

from dq_platform_tests.support import adf, system

API = "https://adb-77.3.azuredatabricks.net/api"


def web_call(name, path, answer, method="POST", body=None, *, as_text=False):
    request = {"url": f"{API}/{path}", "method": method, "body": body, "headers": {"Authorization": "Bearer hush"}}
    written = json.dumps if as_text else lambda value: value
    return adf.activity(name, "r1", kind="WebActivity", output=written(answer), Input=written(request))


def test_only_the_web_call_that_starts_a_run_names_it_as_its_child(estate):
    estate.add(
        web_call("update", "2.0/pipelines/p1/updates", {"update_id": "u1"}),
        web_call("job", "2.2/jobs/run-now", {"run_id": 2**53 + 1}, body={"job_id": 9, "token": "hush"}),
        web_call("job as text", "2.1/jobs/run-now/", {"run_id": 5}, "post", '{"job_id": "8"}', as_text=True),
        web_call("submit", "2.0/jobs/runs/submit?x=1", {"run_id": 6}),
        web_call("poll", "2.1/jobs/runs/get?run_id=5", {"run_id": 5, "job_id": 8}, "GET"),
        web_call("list", "2.0/pipelines/p1/updates", {"update_id": "u1"}, "GET"),
        web_call("cancel", "2.1/jobs/runs/cancel", {"run_id": 5}),
        web_call("refused", "2.1/jobs/run-now", {"error_code": "INVALID"}, body={"job_id": 9}),
    )

    rows = estate.rows("raw_adf_events", "coalesce(child_run_id, child_job_id, child_workspace_id) IS NOT NULL")

    assert {r["activity_run_id"]: (r["child_workspace_id"], r["child_job_id"], r["child_run_id"]) for r in rows} == {
        "update": ("77", None, "u1"),
        "job": ("77", "9", str(2**53 + 1)),
        "job as text": ("77", "8", "5"),
        "submit": ("77", None, "6"),
    }
    assert "hush" not in str(rows)


def test_without_a_setting_a_plain_value_under_a_usual_name_is_the_table(estate):
    labels = [
        ({"table": "orders"}, "orders"),
        ({"TABLE_NAME": " orders "}, "orders"),
        ({"tablename": "[dbo].[orders]"}, "[dbo].[orders]"),
        ({"Table": 7}, "7"),
        ({"table_name": {"schema": "dbo"}, "table": "orders"}, "orders"),
        ({"table": ["orders"]}, None),
        ({"table": [1, 2]}, None),
        ({"table": '[{"name": "orders"}]'}, None),
        ({"table": "@item().name"}, None),
        ({"table": "dbo.@{item().name}"}, None),
        ({"table": "**********"}, None),
        ({"table": {"type": "SecureString", "value": "**********"}}, None),
        ({"tables": "orders", "options": {"table": "orders"}}, None),
    ]
    for index, (entries, _) in enumerate(labels):
        estate.add(
            adf.pipeline(f"p{index:02}", Parameters=entries), adf.copy("a", f"u{index:02}", 1, UserProperties=entries)
        )

    found = sorted(estate.values("raw_adf_events", "run_id table_name"))

    assert [table for _, table in found] == 2 * [table for _, table in labels]


def test_a_setting_for_the_table_replaces_the_usual_names(estate):
    estate.configure(labels={"table_name": {"parameter": "target"}})
    estate.add(
        adf.pipeline("r1", Parameters={"table": "a", "target": "b"}), adf.pipeline("r2", Parameters={"table": "a"})
    )

    assert sorted(estate.values("raw_adf_events", "run_id table_name")) == [("r1", "b"), ("r2", None)]


def test_a_pipelines_settings_say_whether_it_is_continuous(estate):
    settings = {"a": {"continuous": True}, "b": '{"continuous": "false"}', "c": {"serverless": True}}
    estate.add([system.pipeline(name) | {"settings": value} for name, value in settings.items()], system.pipeline("d"))

    found = dict(estate.values("raw_pipelines", "pipeline_name is_continuous"))

    assert found == {"a": True, "b": False, "c": None, "d": None}
