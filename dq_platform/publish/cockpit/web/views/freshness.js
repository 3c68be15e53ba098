// Whether each use case's data is fresh.

const STRIP_DAYS = 14;
// In the order in which they are listed.
const FRESHNESS_TONES = { Overdue: "bad", "Last run failed": "bad", Due: "warn", Unknown: "plain", Fresh: "good" };

const freshnessView = {
  title: "Freshness",
  question: "Is my use case's data fresh?",
  filters: ["use_case", "owner_name", "environment"],
  rows: () => rowsOf("freshness"),
  alarms: () => countOf(rowsOf("freshness"), (row) => FRESHNESS_TONES[freshnessOf(row)] === "bad"),

  render(useCases) {
    const rank = (row) => Object.keys(FRESHNESS_TONES).indexOf(freshnessOf(row));
    const inState = (...states) => countOf(useCases, (row) => states.includes(freshnessOf(row)));
    const sorted = [...useCases].sort((one, other) => rank(one) - rank(other) || byName(one.use_case, other.use_case));
    return [
      h(
        "dl.tiles",
        tile("Overdue", inState("Overdue"), "bad"),
        tile(
          "Last run failed",
          countOf(useCases, (row) => row.last_status === "Failed"),
          "bad",
        ),
        tile("Fresh or due", inState("Fresh", "Due")),
        tile("Unknown", inState("Unknown")),
      ),
      content.tables.sources_down.total > 0 &&
        h("p.notice", "A source is down, so data may be fresher than it looks here."),
      leftOut("freshness", "use cases, those that fall due first"),
      useCases.length ? h("div.card", freshnessTable(sorted)) : empty("No use case to show."),
      notes(
        "A use case is as fresh as its stalest load. It is Unknown while one of its loads has never succeeded, or none has a rhythm yet.",
        "The next start is expected from the rhythm of the use case's loads. It is Due from then, and Overdue once a load counts as late.",
        "A day shows ✓ if its runs succeeded, ▲ if some failed, ✕ if none succeeded, ○ if they are open, skipped or cancelled, and · if it has none.",
      ),
    ];
  },
};

function freshnessOf({ last_status, last_refreshed_at, next_expected_at, late_at }) {
  if (late_at !== null && late_at < generatedAt) return "Overdue";
  if (last_status === "Failed") return "Last run failed";
  if (last_refreshed_at === null || next_expected_at === null) return "Unknown";
  return next_expected_at < generatedAt ? "Due" : "Fresh";
}

function freshnessTable(useCases) {
  const keyOf = (row) => JSON.stringify([row.use_case, row.environment]);
  const history = groupBy(
    rowsOf("use_case_days").filter(({ day }) => day > content.lastDay - STRIP_DAYS),
    keyOf,
  );
  const name = ({ use_case }) =>
    h("a", { href: freshAddress({ view: "runs", use_case }) }, h("strong", nameOf("use_case", use_case)));
  const columns = [
    ["Use case", (row) => twoLines(name(row), row.environment)],
    ["State", (row) => badge(freshnessOf(row), FRESHNESS_TONES[freshnessOf(row)])],
    ["Last refreshed", (row) => ageAndMoment(row.last_refreshed_at)],
    ["Next start expected", (row) => ageAndMoment(row.next_expected_at)],
    ["Last run", (row) => badge(row.last_status)],
    ["Owner", (row) => asName(row.owner_name)],
    [`${STRIP_DAYS} days to ${asDay(content.lastDay)}`, (row) => dayStrip(history.get(keyOf(row)) ?? [])],
  ];
  return table("Freshness", columns, useCases);
}

function dayStrip(rows) {
  const mark = (day) => {
    const row = rows.find((one) => one.day === day);
    const words = `${asDay(day)}: ${row ? `${counted(row.runs, "run")}, ${row.failed_runs} failed` : "no run"}`;
    const attributes = { role: "img", title: words, "aria-label": words };
    if (!row) return h("span", attributes, "·");
    const [ifSomeSucceeded, otherwise] = row.failed_runs ? ["warn", "bad"] : ["good", "plain"];
    const tone = row.succeeded_runs ? ifSomeSucceeded : otherwise;
    return h(`span.${tone}`, attributes, SIGNS[tone]);
  };
  return h("div.strip", daysBetween(content.lastDay - STRIP_DAYS + 1, content.lastDay).map(mark));
}
