"""It shares the lake that the cockpit's tests build from the demo."""


def test_each_open_story_of_the_demo_has_one_leader_and_nothing_else_has_any(demo_estate):
    with demo_estate.warehouse() as warehouse:
        incidents = warehouse.rows("SELECT * FROM dq_incidents WHERE status IN ('Open', 'Acknowledged')")

    leaders = [one for one in incidents if not one["caused_by"]]

    assert sorted((one["data_product"], one["environment"], one["kind"]) for one in leaders) == [
        ("Customer 360", "production", "threshold_exceeded"),
        ("ERP", "dev", "run_failed"),
        ("ERP", "production", "data_late"),
        ("ERP", "production", "volume_anomaly"),
        ("Finance", "production", "failed_early"),
        ("Inventory", "production", "data_late"),
        ("Sales", "production", "volume_anomaly"),
    ]
    assert {one["kind"]: one["table_name"] for one in leaders if one["data_product"] == "ERP"} == {
        "run_failed": "erp.suppliers",
        "data_late": "erp.exchange_rates",
        "volume_anomaly": "erp.supplier_prices",
    }
    assert {one["caused_by"] for one in incidents} <= {None, *(one["incident_id"] for one in leaders)}
