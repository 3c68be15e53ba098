// What the trends show. `of` gives a measure for any set of daily rows; `isSum` ones grow with the number of days.

const FAILURE_RATE = {
  label: "Failure rate",
  note: "failed over tested rows",
  of: (rows) => ratio(total(rows, "rows_failed"), total(rows, "rows_tested")),
  format: asPercent,
  ticks: { format: "0.[0000]%" },
};

const FAILED_RUNS = {
  label: "Failed runs",
  note: "end to end",
  of: (rows) => total(rows, "failed_runs"),
  format: asCount,
  ticks: { format: "0,0", step: 1 },
  isSum: true,
};

const ROWS = {
  of: (rows) => total(rows, "rows_loaded"),
  format: asShortCount,
  exactly: asCount,
  ticks: { format: "0.[00]a", step: 1 },
  isSum: true,
};

const RUNTIME = {
  label: "Runtime",
  of: (rows) => ratio(total(rows, "seconds"), total(rows, "timed_runs")),
  format: asDuration,
  ticks: { format: "0,0.[00]", unit: 60 },
};

const COST = {
  label: "List cost",
  note: `Databricks, in ${content.currency}`,
  of: (rows) => (rows.some((row) => row.has_unpriced_usage) ? null : total(rows, "list_cost")),
  format: asCost,
  ticks: { format: "0,0.[000]" },
  isSum: true,
};

const GROUPINGS = {
  data_product: {
    table: "product_days",
    measures: [
      FAILURE_RATE,
      { ...ROWS, label: "Rows written", note: "by all flows" },
      { ...RUNTIME, note: "minutes per update" },
      COST,
    ],
    note: "A data product's rows, runtime and cost are those of the Lakeflow pipelines that carry its rules. A pipeline that serves two products counts in both.",
  },
  use_case: {
    table: "use_case_days",
    measures: [
      FAILED_RUNS,
      { ...ROWS, label: "Rows copied", note: "by ADF" },
      { ...RUNTIME, note: "minutes per end-to-end run" },
      COST,
    ],
    note: "A use case's figures are those of its end-to-end runs, each on the day of its start.",
  },
};

/** The last seven whole days against the seven before. The last day is left out, since it may not be over. */
function weeklyChange(measure, rows) {
  const week = (ago) => rows.filter(({ day }) => Math.floor((content.lastDay - 1 - day) / 7) === ago);
  const isCovered = rows.some(({ day }) => day <= content.lastDay - 14);
  const [recent, earlier] = [measure.of(week(0)), measure.of(week(1))];
  if (!isCovered || recent === null || earlier === null) return "no comparison";
  if (!earlier) return recent ? "↑ from 0" : "→ steady";
  const percent = Math.round(100 * (recent / earlier - 1));
  return percent ? `${percent > 0 ? "↑" : "↓"} ${asCount(Math.abs(percent))}%` : "→ steady";
}

/** Says so if the file's history is shorter than the chosen period, for want of room. */
function cutHistory(name) {
  if (!content.tables[name].isCut) return null;
  const first = rowsOf(name).at(-1)?.day ?? content.lastDay + 1;
  const text = `To stay small, this file holds no figures from before ${asDay(first)}.`;
  return first > content.lastDay - periodDays() + 1 && h("p.notice", text);
}
