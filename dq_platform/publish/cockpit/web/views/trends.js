// Quality, rows, runtime and cost by day, per data product or per use case.

const trendsView = {
  title: "Trends",
  question: "How are quality, rows, runtime and cost trending?",
  filters: ["environment"],
  rows: () => rowsOf(GROUPINGS[trendGrouping()].table),

  controls(rows) {
    const column = trendGrouping();
    const names = [...new Set(rows.map((row) => row[column]))].sort(byName);
    const options = names.map((name) => [name ?? "", nameOf(column, name)]);
    return [
      select(
        "by",
        "Per",
        Object.keys(GROUPINGS).map((one) => [one, FILTERS[one].label]),
        column,
      ),
      names.length > 1 && select(column, FILTERS[column].label, options, chosen(column)),
      periodSelect(),
    ];
  },

  render(rows) {
    const column = trendGrouping();
    const { table: source, measures, note } = GROUPINGS[column];
    if (!rows.length) return [cutHistory(source), empty("No run to show.")];
    const earliest = Math.min(rows.at(-1).day, content.lastDay - 6);
    const days = daysBetween(Math.max(content.lastDay - periodDays() + 1, earliest), content.lastDay);
    const groups = [...groupBy(rows, (row) => row[column])]
      .sort(([one], [other]) => byName(one, other))
      .map(([name, all]) => ({
        [column]: name,
        name: nameOf(column, name),
        all,
        inPeriod: all.filter(({ day }) => day >= days[0]),
      }));
    const current = groups.find(matcher([column])) ?? groups[0];
    const link = (group) =>
      h(
        "a",
        { href: addressWith({ [column]: group[column] }), "aria-current": group === current },
        h("strong", group.name),
      );
    const columns = measures.map((measure) => [measure.label, (group) => trendCell(measure, group, days)]);
    return [
      cutHistory(source),
      h(
        "section",
        h(
          "div.title",
          h("h3.large", { id: "detail", tabindex: -1 }, current.name),
          h("span.muted", `${asDay(days[0])} to ${asDay(days.at(-1))}`),
        ),
        h(
          "div.charts",
          measures.map((measure) => trendCard(measure, current, days)),
        ),
      ),
      h("div.card", table("Trends", [[FILTERS[column].label, link], ...columns], groups)),
      notes(
        note,
        "An arrow compares the last seven whole days with the seven before. A gap is a day without a figure.",
        "The last day may not be over, and billing arrives up to a day late.",
      ),
    ];
  },
};

function trendGrouping() {
  if (Object.keys(GROUPINGS).includes(chosen("by"))) return chosen("by");
  return rowsOf("product_days").some((row) => row.data_product !== null) ? "data_product" : "use_case";
}

function dailyPoints(measure, { inPeriod }, days) {
  const byDay = groupBy(inPeriod, (row) => row.day);
  return days.map((day) => ({ day, value: measure.of(byDay.get(day) ?? []) }));
}

function trendCard(measure, group, days) {
  const points = dailyPoints(measure, group, days);
  const plotted = ({ value }) => ratio(value, measure.ticks.unit ?? 1);
  const overall = measure.of(group.inPeriod);
  const drawn = () =>
    chart({
      label: `${measure.label} by day`,
      points,
      first: days[0],
      last: days.at(-1),
      highest: Math.max(...points.map(plotted)),
      ticks: measure.ticks,
      height: 170,
      draw: (figure) => (measure.isSum ? drawBars : drawLine)(figure, points, plotted),
      describe: ({ day, value }) => `${asDay(day)}: ${(measure.exactly ?? measure.format)(value)}`,
    });
  return h(
    "figure.card",
    h(
      "figcaption",
      h("div", twoLines(h("strong", measure.label), measure.note)),
      h("div.number", twoLines(h("span.figure", measure.format(overall)), measure.isSum ? "in total" : "on average")),
    ),
    overall === null ? h("p.empty", "Nothing was reported in this period.") : drawn(),
  );
}

function trendCell(measure, group, days) {
  const overall = measure.of(group.inPeriod);
  if (overall === null) return UNKNOWN;
  // A sum over part of a day would look like a fall.
  const wholeDays = measure.isSum ? days.slice(0, -1) : days;
  return h(
    "div.trend",
    h("div", twoLines(measure.format(overall), weeklyChange(measure, group.all))),
    sparkline(dailyPoints(measure, group, wholeDays).map(({ value }) => value)),
  );
}
