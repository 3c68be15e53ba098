// Whether each table can be trusted.

const VERDICT_TONES = { Bad: "bad", Unknown: "plain", Warning: "warn", Good: "good" };
// Outlives the search field, which a change of filter rebuilds.
let tableSearch = "";

const tablesView = {
  title: "Tables",
  question: "Can I trust this table now?",
  filters: ["verdict", "owner_name", "data_product", "environment"],
  rows: () => (isOverdue() ? rowsOf("tables").map(outdated) : rowsOf("tables")),
  alarms: () => countOf(rowsOf("tables"), ({ verdict }) => isOverdue() || ["Bad", "Unknown"].includes(verdict)),

  render(tables) {
    const withVerdict = (verdict) => countOf(tables, (row) => row.verdict === verdict);
    return [
      h(
        "dl.tiles",
        tile("Bad", withVerdict("Bad"), "bad"),
        tile("Unknown", withVerdict("Unknown"), "warn"),
        tile("Warning", withVerdict("Warning"), "warn"),
        tile("Good", withVerdict("Good")),
      ),
      isOverdue() && overdueNotice(),
      leftOut("tables", "tables, the worst first. Ask dq-platform status about the others"),
      tables.length ? tableFinder(tables) : empty("No table to show."),
      notes(
        "Bad: its latest load failed, was skipped after a failure or had too few or too many rows; or it is late; or a High or Critical incident is open on it.",
        "Unknown: a source that reports on it is down. Warning: another incident is open on it, or a table upstream is not Good.",
      ),
    ];
  },
};

/** Unlike the ages, this goes by the reader's clock: an old Good says nothing about now. */
function isOverdue() {
  return validUntil === null || Math.max(Date.now(), generatedAt) > validUntil;
}

function outdated(row) {
  return { ...row, verdict: "Unknown", reason: `Last known as ${row.verdict}: ${row.reason}` };
}

function overdueNotice() {
  const why = checkedAt === null ? "no full cycle has judged them" : `they were last judged on ${asMoment(checkedAt)}`;
  return h("p.notice", h("strong", `All tables are Unknown, because ${why}.`), " Reload, or ask dq-platform status.");
}

function tableFinder(tables) {
  const [found, count] = [h("div"), h("span.muted", { role: "status" })];
  const names = tables.map((row) => row.table_name.toLowerCase());
  const show = () => {
    const words = tableSearch.toLowerCase().split(/\s+/);
    const rows = tables.filter((_, index) => words.every((word) => names[index].includes(word)));
    fill(count, counted(rows.length, "table"));
    fill(found, rows.length ? statusTable(rows) : h("p.empty", "No table here has such a name."));
  };
  const oninput = (event) => {
    tableSearch = event.target.value;
    show();
  };
  const label = "Find a table";
  const search = h("input", { type: "search", id: "find-table", value: tableSearch, placeholder: label, "aria-label": label, oninput });
  show();
  return h("div.card.finder", h("div.title", search, count), found);
}

function statusTable(tables) {
  const rows = ({ rows_loaded }) => rows_loaded !== null && h("div.muted", counted(rows_loaded, "row"));
  const columns = [
    ["Table", (row) => twoLines(h("strong", row.table_name), row.environment)],
    ["Verdict", (row) => badge(row.verdict, VERDICT_TONES[row.verdict])],
    ["Reason", (row) => twoLines(row.reason, incidentLink(row.incident_id))],
    ["Last loaded", (row) => [ageAndMoment(row.last_loaded_at), rows(row)]],
    ["Next expected", (row) => ageAndMoment(row.next_expected_at)],
    ["Owner", (row) => twoLines(asName(row.owner_name), row.data_product)],
  ];
  return table("Tables", columns, tables);
}

function incidentLink(id) {
  if (id === null) return null;
  const isInFile = problems().some((problem) => isAbout(problem, id));
  return isInFile ? h("a", { href: freshAddress({ view: "now", incident: id }) }, id) : id;
}
