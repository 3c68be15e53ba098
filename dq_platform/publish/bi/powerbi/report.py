"""The report: one page from the totals through the trends to the latest results, and one with each table's verdict."""

from collections.abc import Iterator

from dq_platform.publish.bi.measures import TABLES, VERDICTS
from dq_platform.publish.bi.powerbi.documents import MODEL, REPORT, document
from dq_platform.publish.bi.powerbi.visuals import Visual, card, column, measure, slicer

WIDTH, GAP = 1280, 12

_DAY = column("bi_dim_date", "calendar_date", "Day")
_DATA_PRODUCT = column("bi_dim_data_product", "data_product", "Data product")
_OWNER = column("bi_dim_owner", "owner_name", "Owner")
_PIPELINE = column("bi_dim_pipeline", "pipeline_name", "Pipeline")
_RATE, _RUNTIME = measure("Failure Rate"), measure("Average Runtime Minutes")
_CURRENT = "bi_monitoring_current"
_CURRENT_RATE = column(_CURRENT, "failure_rate", "Failure rate")
_CURRENT_COLUMNS = [
    column(_CURRENT, "rule_id", "Rule"),
    column(_CURRENT, "expectation_name", "Expectation"),
    column(_CURRENT, "dataset_name", "Dataset"),
    column(_CURRENT, "quality_status", "Status"),
    _CURRENT_RATE,
    column(_CURRENT, "threshold", "Threshold"),
    column(_CURRENT, "severity", "Severity"),
    column(_CURRENT, "owner_name", "Owner"),
    column(_CURRENT, "executed_at", "Ran at (UTC)"),
]

_SLICERS = [
    slicer(_DAY, "Between"),
    slicer(_DATA_PRODUCT),
    slicer(_OWNER),
    slicer(_PIPELINE),
    slicer(column("bi_dim_pipeline", "is_development", "Development")),
]
_CARDS = [
    "Failure Rate",
    "Warning Rules",
    "Dropped Rows",
    "Failed Expectations",
    "Runtime Minutes",
    "Open Incidents",
    "Hours to Resolve",
]
_CHARTS = [
    Visual(
        "failure_rate_by_day", "lineChart", {"Category": [_DAY], "Y": [_RATE], "Series": [_DATA_PRODUCT]},
        "Failure rate by day", (_DAY, "Ascending"),
    ),
    Visual(
        "dropped_rows_by_day", "clusteredColumnChart", {"Category": [_DAY], "Y": [measure("Dropped Rows")]},
        "Dropped rows by day", (_DAY, "Ascending"),
    ),
    Visual(
        "runtime_by_pipeline", "clusteredBarChart", {"Category": [_PIPELINE], "Y": [_RUNTIME]},
        "Slowest pipelines and jobs", (_RUNTIME, "Descending"),
    ),
]  # fmt: skip
_TABLE = Visual(
    "latest_results",
    "tableEx",
    {"Values": _CURRENT_COLUMNS},
    "The latest result of each rule",
    (_CURRENT_RATE, "Descending"),
)

_VERDICT, _ENVIRONMENT = column(TABLES, "verdict", "Verdict"), column(TABLES, "environment", "Environment")
_STATUS_SLICERS = [_VERDICT, column("bi_dim_dataset", "dataset_name", "Table"), _ENVIRONMENT, _DATA_PRODUCT, _OWNER]
_STATUS_COLUMNS = [
    column(TABLES, "table_name", "Table"),
    _ENVIRONMENT,
    _VERDICT,
    column(TABLES, "reason", "Reason"),
    column(TABLES, "last_loaded_at", "Last loaded (UTC)"),
    column(TABLES, "next_expected_at", "Next expected (UTC)"),
    column(TABLES, "owner_name", "Owner"),
    column(TABLES, "incident_id", "Incident"),
]
_STATUSES = Visual(
    "table_status", "tableEx", {"Values": _STATUS_COLUMNS}, "Each table at the last cycle", (_VERDICT, "Ascending")
)

# Each row's height, and the visuals that share its width.
Rows = list[tuple[int, list[Visual]]]
_PAGES: dict[str, Rows] = {
    "overview": [(76, _SLICERS), (96, [card(name) for name in _CARDS]), (240, _CHARTS), (248, [_TABLE])],
    "tables": [
        (76, [slicer(by) for by in _STATUS_SLICERS]),
        (96, [card(f"{verdict} Tables") for verdict in VERDICTS]),
        (500, [_STATUSES]),
    ],
}


def report_files() -> dict[str, str]:
    schemas = "item/report/definition"
    files = {
        "DQ.pbip": document("pbip/pbipProperties/1.0.0", version="1.0", artifacts=[{"report": {"path": REPORT}}]),
        f"{REPORT}/definition.pbir": document(
            "item/report/definitionProperties/2.0.0",
            version="4.0",
            datasetReference={"byPath": {"path": f"../{MODEL}"}},
        ),
        f"{REPORT}/definition/version.json": document(f"{schemas}/versionMetadata/1.0.0", version="2.0.0"),
        f"{REPORT}/definition/report.json": document(f"{schemas}/report/3.0.0", themeCollection={}),
        f"{REPORT}/definition/pages/pages.json": document(
            f"{schemas}/pagesMetadata/1.0.0", pageOrder=list(_PAGES), activePageName="overview"
        ),
    }
    for name, rows in _PAGES.items():
        page, height = f"{REPORT}/definition/pages/{name}", GAP + sum(height + GAP for height, _ in rows)
        size = {"displayOption": "FitToPage", "width": WIDTH, "height": height}
        files[f"{page}/page.json"] = document(f"{schemas}/page/2.0.0", name=name, displayName=name.title(), **size)
        for order, (visual, box) in enumerate(_layout(rows)):
            files[f"{page}/visuals/{visual.name}/visual.json"] = visual.placed(box | {"z": order, "tabOrder": order})
    return files


def _layout(rows: Rows) -> Iterator[tuple[Visual, dict[str, int]]]:
    top = GAP
    for height, visuals in rows:
        step = (WIDTH - GAP) // len(visuals)
        for index, visual in enumerate(visuals):
            yield visual, {"x": GAP + index * step, "y": top, "width": step - GAP, "height": height}
        top += height + GAP
