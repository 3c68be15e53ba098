// The view, filters and selection live in the address, so that Back and bookmarks work.

const FILTERS = {
  owner_name: { label: "Owner", none: "No owner" },
  data_product: { label: "Data product", none: "No data product" },
  use_case: { label: "Use case", none: "No use case" },
  environment: { label: "Environment", none: "No environment" },
  severity: { label: "Severity", none: "No severity" },
  verdict: { label: "Verdict", none: "No verdict" },
  status: { label: "Status", none: "No status" },
};

/** A parameter's value. An empty one stands for null, and undefined for "not set". */
function chosen(name) {
  return new URLSearchParams(location.hash.slice(1)).get(name) ?? undefined;
}

function addressWith(changes, base = location.hash.slice(1)) {
  const parameters = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    if (value === undefined) parameters.delete(name);
    else parameters.set(name, value ?? "");
  }
  return `#${parameters}`;
}

/** An address without the present filters, which might hide what it points at. */
const freshAddress = (parameters) => addressWith(parameters, "");

function go(changes) {
  location.hash = addressWith(changes);
}

/** A row's own value, and any others under which a filter finds it. */
const filedUnder = (row, column) => [row[column], ...(row.reaches?.[column] ?? [])];

/** Whether the row holds the chosen value in each of these columns for which one is chosen. */
function matcher(columns) {
  const wanted = columns.map((column) => [column, chosen(column)]).filter(([, value]) => value !== undefined);
  return (row) => wanted.every(([column, value]) => filedUnder(row, column).some((one) => (one ?? "") === value));
}

const nameOf = (column, value) => value ?? FILTERS[column].none;

function select(name, label, options, current) {
  const onchange = (event) => go({ [name]: options[event.target.selectedIndex][0] });
  const entries = options.map(([value, text]) => h("option", { selected: value === current }, text));
  return h("label.field", h("span", label), h("select", { id: `choose-${name}`, onchange }, entries));
}

function filterSelect(column, rows) {
  const current = chosen(column);
  const values = new Set(rows.flatMap((row) => filedUnder(row, column)));
  if (current === undefined && values.size < 2) return null;
  if (current !== undefined) values.add(current || null);
  const options = [...values].sort(byName).map((value) => [value ?? "", nameOf(column, value)]);
  return select(column, FILTERS[column].label, [[undefined, "All"], ...options], current);
}

const PERIODS = [7, 30, 90, 365];

function periodDays() {
  return PERIODS.find((days) => String(days) === chosen("days")) ?? 30;
}

function periodSelect() {
  return select(
    "days",
    "Period",
    PERIODS.map((days) => [days, `${days} days`]),
    periodDays(),
  );
}
