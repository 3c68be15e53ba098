import dagster as dg
import pyarrow.parquet as pq
from click.testing import CliRunner

from dq_platform.cli import main
from dq_platform.defs import build_definitions
from dq_platform_tests.support import adf, system
from dq_platform_tests.support.lakeflow import Update, violation

SECRET = "Pl4ntedS3cretValue"


def contents(folder):
    """Parquet is compressed, so its bytes would hide a secret."""
    for path in (path for path in folder.rglob("*") if path.is_file()):
        is_parquet = path.suffix == ".parquet"
        yield path, repr(pq.read_table(path).to_pylist()) if is_parquet else path.read_bytes().decode("latin-1")


def test_a_secret_in_any_source_or_a_webhooks_url_reaches_nothing_that_is_written(estate, hook):
    held, error = {"key": SECRET}, f"Login failed. Server=db;Password={SECRET}; at https://a.test/b?sig={SECRET}"
    estate.add(
        adf.pipeline("r1", "Failed", Parameters=held, Message=error),
        adf.activity("a1", "r1", "Failed", output=held, error=error, Input=held, UserProperties=held),
        adf.activity(
            "a2", "r1", "Failed", kind="Lookup", error=f"No account {SECRET} at https://a.test/{SECRET}: »{SECRET}«"
        ),
        system.job("nightly", token=SECRET),
        system.job_run("7", "FAILED", job_parameters=held),
        system.pipeline("sales", token=SECRET) | {"configuration": held},
        system.usage("b1", 1, job_run_id="7") | {"custom_tags": held},
        Update(config={"configuration": held}).define({"positive": "FAIL"}).fail(violation("positive", row=SECRET)),
    )
    estate.append("adf/PT1H.json", f'{{"broken": "{SECRET}\n')
    hook.answers = [400]

    def command(*arguments):
        return CliRunner().invoke(main, [*arguments, "--config", str(estate.config)], catch_exceptions=False)

    done = [command("run")]
    with dg.DagsterInstance.get() as instance:
        assert build_definitions(estate.config).resolve_job_def("deliver_alerts").execute_in_process(instance=instance)
    done.append(command("bi", "export", "--out", str(estate.folder / "bi")))

    written = {"messages": repr([request.body for request in hook.requests]), "output": repr([d.output for d in done])}
    written["cockpit"] = (estate.folder / "cockpit.html").read_text("utf-8")
    for name in ("lake", ".dagster", "bi"):
        written |= contents(estate.folder / name)
    assert [result.exit_code for result in done] == [0, 0]
    assert all("Login failed" in written[name] for name in ("messages", "cockpit"))
    assert any("answered 400" in text for name, text in written.items() if ".dagster" in str(name))
    assert [name for name, text in written.items() if any(s in text for s in (SECRET, *hook.SECRETS))] == []


def test_a_secret_pasted_into_the_settings_stays_out_of_dagsters_event_log(estate):
    job = build_definitions(estate.config).resolve_job_def("deliver_alerts")
    estate.configure(alerts={"heartbeat_env": SECRET})

    with dg.DagsterInstance.ephemeral() as instance:
        run_id = job.execute_in_process(instance=instance, raise_on_error=False).run_id
        logged = repr(instance.all_logs(run_id))

    assert "heartbeat_env must be the name of an environment variable" in logged
    assert SECRET not in logged
