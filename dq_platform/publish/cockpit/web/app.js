// Shows the view that the address names.

const VIEWS = new Map(
  Object.entries({
    now: nowView,
    tables: tablesView,
    freshness: freshnessView,
    trends: trendsView,
    rules: rulesView,
    runs: runsView,
  }),
);
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let shownView = null;

function show() {
  const view = VIEWS.get(chosen("view")) ?? nowView;
  const focused = document.activeElement;
  const rows = view.rows();
  const matching = rows.filter(matcher(view.filters));
  removeCharts();
  fill(
    document.querySelector("nav"),
    [...VIEWS].map(([name, one]) => viewLink(name, one, one === view)),
  );
  fill(byId("question"), view.question);
  fill(
    byId("filters"),
    view.filters.map((column) => filterSelect(column, rows)),
    view.controls?.(matching),
  );
  fill(byId("view"), view.render(matching));
  byId("view").dataset.address = location.hash;
  if (shownView && view !== shownView) scrollTo(0, 0);
  // What had the focus was rebuilt, so it passes to its successor, or else to what was chosen.
  if (!focused.isConnected) (byId(focused.id) ?? byId("detail") ?? byId("question")).focus();
  shownView = view;
}

function viewLink(name, view, isCurrent) {
  const alarms = view.alarms?.();
  const href = addressWith({ view: name, incident: undefined });
  const attributes = { id: `view-${name}`, href, "aria-current": isCurrent && "page" };
  return h("a", attributes, view.title, alarms > 0 && h("span.count", asCount(alarms)));
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "☀ Light" : "☾ Dark";
  show();
}

function describeFile() {
  byId("simulated").hidden = !content.simulated;
  if (content.simulated) document.title += " (simulated)";
  byId("as-of").textContent = `As of ${asMoment(generatedAt)} ${timeZone}`;
  const warnings = [
    Date.now() - generatedAt > DAY_MS &&
      `This file is ${counted(Math.floor((Date.now() - generatedAt) / DAY_MS), "day")} old. It counts ages from ${asMoment(generatedAt)}.`,
    content.latestActivity !== null &&
      generatedAt - content.latestActivity > 2 * DAY_MS &&
      `The latest run in it is from ${asMoment(content.latestActivity)}, and periods end there.`,
  ].filter(Boolean);
  fill(byId("age"), warnings.join(" ")).hidden = !warnings.length;
}

/** A page that stays open must not go on showing Good. A single long timer would stop while the computer sleeps. */
function watchTheClock() {
  if (!isOverdue()) setTimeout(watchTheClock, 10_000);
  else if (shownView === tablesView) show();
}

describeFile();
watchTheClock();
setTheme(prefersDark.matches);
addEventListener("hashchange", show);
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
