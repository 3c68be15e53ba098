"""The report: one page that goes from the totals, through the trends, to the rules that need attention now."""

from collections.abc import Iterator

from dq_platform.publish.bi.powerbi.documents import MODEL, REPORT, document
from dq_platform.publish.bi.powerbi.visuals import Visual, card, column, measure, slicer

PAGE = "overview"
WIDTH, GAP = 1280, 12

_DAY = column("bi_dim_date", "calendar_date", "Day")
_DATA_PRODUCT = column("bi_dim_data_product", "data_product", "Data product")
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
    slicer(column("bi_dim_owner", "owner_name", "Owner")),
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
# Each row's height, and the visuals that share its width.
_ROWS = [(76, _SLICERS), (96, [card(name) for name in _CARDS]), (240, _CHARTS), (248, [_TABLE])]


def report_files() -> dict[str, str]:
    schemas, page = "item/report/definition", f"{REPORT}/definition/pages/{PAGE}"
    size = {"displayOption": "FitToPage", "width": WIDTH, "height": GAP + sum(height + GAP for height, _ in _ROWS)}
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
            f"{schemas}/pagesMetadata/1.0.0", pageOrder=[PAGE], activePageName=PAGE
        ),
        f"{page}/page.json": document(f"{schemas}/page/2.0.0", name=PAGE, displayName="Overview", **size),
    }
    for order, (visual, box) in enumerate(_layout()):
        files[f"{page}/visuals/{visual.name}/visual.json"] = visual.placed(box | {"z": order, "tabOrder": order})
    return files


def _layout() -> Iterator[tuple[Visual, dict[str, int]]]:
    top = GAP
    for height, visuals in _ROWS:
        step = (WIDTH - GAP) // len(visuals)
        for index, visual in enumerate(visuals):
            yield visual, {"x": GAP + index * step, "y": top, "width": step - GAP, "height": height}
        top += height + GAP
