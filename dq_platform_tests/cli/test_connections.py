from dq_platform.catalog import load_catalog
from dq_platform_tests.support import adf


def test_the_doctor_passes_a_sound_setup_and_writes_nothing(estate, command):
    estate.add(adf.pipeline("r1"))

    done = command("doctor")

    assert (done.exit_code, "adf: Files: 1." in done.stdout) == (0, True)
    assert not (estate.folder / "lake").exists()


def test_the_doctor_names_every_problem_in_one_go(estate, command):
    (estate.folder / "adf").rmdir()
    estate.configure(registry="none.csv", alerts={"routes": {"name": "a", "channel": "teams", "secret_env": "NOT_SET"}})

    done = command("doctor")

    assert done.exit_code == 1
    assert len([line for line in done.stdout.splitlines() if line.startswith("problem")]) == 3
    assert "export NOT_SET=" in done.stdout


def test_sql_prints_each_tables_ddl_in_the_users_schema_without_connecting(estate, command):
    workspace = {"host": "http://127.0.0.1:9", "warehouse_id": "w", "token_env": "NOT_SET"}
    estate.configure(warehouse={"engine": "databricks", "workspace": workspace, "catalog": "ops", "schema": "dq"})

    script = command("sql").stdout

    assert all(f"`ops`.`dq`.`{table.name}`" in script for table in load_catalog().stored)
    assert "CREATE OR REPLACE VIEW `ops`.`dq`.`bi_fact_run`" in script
    assert "MERGE INTO `ops`.`dq`.`etl_audit`" in script
    assert "MERGE" not in command("sql", "source_health").stdout
